"""Fits kit/page/likeness.json, and says how the weights do on sites that they were not fitted on.

    python -m jobcache.lab.pages.weights FOLDER_OR_TOML...

A folder has saved pages and a `cases.jsonl`, whose lines give each page's `file`, `url` and `kind`. A line
with no `kind` is a careers page. A TOML file has invented pages, as in tests/kit/page/pages.
"""

import gzip
import json
import random
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.model_selection import GroupKFold

from jobcache.contract import host_of
from jobcache.kit import page
from jobcache.kit.html.layout import Layout
from jobcache.kit.page.body import find_body
from jobcache.kit.page.likeness import signs_of
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import find_title
from jobcache.kit.page.verdict import MIN_BODY_LENGTH

PENALTY = 0.04  # on the squares of the weights
COPIES = 8

# Small employers' ads often lack one of these groups of signs, and most of our ads are large employers'.
# So each page is also fitted in copies that have lost some.
_OFTEN_MISSING = (
    ("occupation", "genders", "occupation_is_subject"),
    ("occupation_is_subject",),
    ("terms",),
    ("apply",),
    ("ad_address",),
    ("bullets",),
    ("any_demands", "demands", "sections"),
)


class Example(NamedTuple):
    """A labelled page, reduced to the signs that the regression weighs."""

    name: str
    site: str
    is_ad: bool
    signs: dict[str, float]


def examples(path: Path) -> Iterator[Example]:
    """The signs of each page, read as if it had no markup. Closed ads and empty pages are left out."""
    for name, site, kind, document in _pages(path):
        layout = Layout(document.tree)
        title = find_title(document, layout)
        body = find_body(layout, title.line if title else None)
        is_only_markup = kind == "ad" and document.job_postings and len(body.text) < 500
        if kind in ("ad", "not_ad") and len(body.text) >= MIN_BODY_LENGTH and not is_only_markup:
            signs = signs_of(document, layout, title, body, Summary(document, layout, title, body))
            yield Example(name, site, kind == "ad", signs)


def _pages(path: Path) -> Iterator[tuple[str, str, str, page.Document]]:
    if path.suffix == ".toml":
        for name, case in tomllib.loads(path.read_text("utf-8")).items():
            url = case.get("url", "https://www.site.example/careers/1")
            yield name, name, case.get("code", "ad"), page.Document(case["html"], url)
        return
    for case in map(json.loads, (path / "cases.jsonl").read_text("utf-8").splitlines()):
        document = page.Document(gzip.decompress((path / case["file"]).read_bytes()), case["url"])
        yield case["file"], host_of(case["url"]), case.get("kind", "not_ad"), document


def fit(known: list[Example]) -> dict[str, float]:
    """A logistic regression in which no sign may count against its meaning."""
    names, chance = list(known[0].signs), random.Random(0)
    rows, shares = [], []
    for example in known:
        for copy in range(COPIES + 1):
            lost = {sign for group in _OFTEN_MISSING if copy and chance.random() < 0.25 for sign in group}
            rows.append([1, *(0 if name in lost else example.signs[name] for name in names)])
            shares.append((0.3 / COPIES if copy else 0.7) * (1 if example.is_ad else -1))
    signed, share = np.array(rows) * np.sign(shares)[:, None], np.abs(shares)

    def loss(weights: NDArray[np.float64]) -> float:
        return float(share @ np.logaddexp(0, -signed @ weights) + PENALTY * weights[1:] @ weights[1:])

    bounds = [(None, None), *((None, 0) if name.startswith("not_") else (0, None) for name in names)]
    best = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x
    return {name: round(float(weight), 2) for name, weight in zip(["bias", *names], best, strict=True)}


def mistakes_on_unseen_sites(known: list[Example]) -> Iterator[Example]:
    """The pages that are misjudged by weights which were fitted without their site."""
    for fitted, unseen in GroupKFold(10).split(known, groups=[example.site for example in known]):
        weights = fit([known[at] for at in fitted])
        for example in (known[at] for at in unseen):
            score = weights["bias"] + sum(weights[name] * sign for name, sign in example.signs.items())
            if (score > 0) != example.is_ad:
                yield example


def main() -> None:
    known = [example for path in sys.argv[1:] for example in examples(Path(path))]
    wrong = list(mistakes_on_unseen_sites(known))
    for example in wrong:
        print("turned away" if example.is_ad else "taken for an ad", example.name)
    real = [example for example in known if example.name != example.site]
    missed = sum(example.name != example.site for example in wrong)
    print(f"Misjudged when left out: {missed} of {len(real)} real pages, and {len(wrong) - missed} invented.")
    Path(page.__file__).with_name("likeness.json").write_text(json.dumps(fit(known), indent=2) + "\n")


if __name__ == "__main__":
    main()
