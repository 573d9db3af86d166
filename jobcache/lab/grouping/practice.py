"""The sample as a table to tune on. Its own reposts are all easy, so harder cases are made from its ads."""

from datetime import timedelta
from itertools import combinations
from random import Random

import polars as pl

from jobcache import sample

HARD_CASES = 60


def with_hard_cases(table: pl.DataFrame, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sample's ads with invented copies, and the labelled pairs among them.

    Half of the copies are the same job on another board, cut short. The others are a later job under the same
    title, on the same site.
    """
    random, job = Random(seed), dict(sample.truth())
    ads = table.drop_nulls(["description", "posted_at"]).to_dicts()
    copies = []
    for number, ad in enumerate(random.sample(ads, min(HARD_CASES, len(ads)))):
        url, is_same = f"https://board.example/jobs/{number}", number % 2 == 0
        others = [each for each in ads if each["language"] == ad["language"] and each["title"] != ad["title"]]
        own, foreign = ad["description"], random.choice(others or ads)["description"]
        if is_same:  # a board cuts the ad short, and adds words of its own
            text = own[: int(len(own) * random.uniform(0.1, 1))] + foreign[-random.randint(1, 900) :]
        else:  # two jobs may open with the same words about their employer
            text = own[: int(len(own) * random.uniform(0, 0.4))] + foreign
        days = random.randint(0, 60) if is_same else random.randint(30, 180)
        job[url] = job[ad["url"]] if is_same else url
        kept = {name: ad[name] for name in ("title", "organization", "location", "language")}
        kept["source"] = "board" if is_same else ad["source"]
        copies.append(
            kept | {"url": url, "description": text, "posted_at": ad["posted_at"] + timedelta(days)}
        )
    table = pl.concat([table, pl.DataFrame(copies)], how="diagonal_relaxed") if copies else table
    # An employer's ads share its boilerplate, so every two of them are worth a label.
    groups = (
        urls for name in ("organization", "title") for _, urls in table.group_by(name).agg("url").rows()
    )
    pairs = sorted({pair for urls in groups for pair in combinations(sorted(urls), 2)})
    return table, pl.DataFrame([(a, b, job[a] == job[b]) for a, b in pairs], ["a", "b", "same"], orient="row")
