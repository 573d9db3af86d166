"""Any number of made-up ads of about 5 KB, with employers' boilerplate and reposts, for timing."""

import numpy as np
import polars as pl

_FIELDS = [
    "Data", "Software", "Sales", "Product", "Finance", "Quality", "Support", "Security", "Design",
    "Research", "Logistics", "Clinical",
]  # fmt: skip
_AREAS = [
    "Cloud", "Mobile", "Retail", "Energy", "Payments", "Growth", "Platform", "Network", "Customer", "Field",
    "Supply", "Risk",
]  # fmt: skip
_JOBS = ["Engineer", "Analyst", "Manager", "Specialist", "Coordinator", "Consultant", "Technician", "Officer"]
_TOWNS = [
    "Berlin", "Munich", "Paris", "Madrid", "London", "Dublin", "Amsterdam", "Vienna", "Boston", "Denver",
    "Toronto", "Sydney",
]  # fmt: skip
_COMMON = [
    "the", "and", "to", "of", "a", "in", "with", "for", "you", "our", "team", "work", "experience", "data",
    "python", "engineer",
]  # fmt: skip
REPOST_SHARE = 0.2


def made_up_ads(count: int, employers: int | None = None, seed: int = 0) -> pl.DataFrame:
    """`job` is equal among the ads that are truly one role."""
    random = np.random.default_rng(seed)
    letters = list("eeeaaiioontsrlcdumphgbfvwky")
    made_up = ("".join(random.choice(letters, length)) for length in random.integers(4, 11, 50_000))
    vocabulary = pl.Series([*_COMMON, *made_up])
    zipf = np.cumsum(1 / np.arange(1, len(vocabulary) + 1))

    def texts(number: int, words: int) -> pl.Series:
        sizes = [min(1_000, number - start) for start in range(0, number, 1_000)]
        drawn = (zipf.searchsorted(random.random(size * words) * zipf[-1]) for size in sizes)
        return pl.concat(vocabulary.gather(each).reshape((-1, words)).arr.join(" ") for each in drawn)

    def pick(names: list[str]) -> pl.Series:
        return pl.Series(names).gather(random.integers(len(names), size=jobs))

    jobs, employers = round(count * (1 - REPOST_SHARE)), employers or max(1, count // 50)
    employer = random.integers(employers, size=jobs)
    table = pl.DataFrame({
        "title": pick(_AREAS) + " " + pick(_FIELDS) + " " + pick(_JOBS),
        "organization": vocabulary.gather(employer + 1_000).str.to_titlecase(),
        "location": pick(_TOWNS),
        "posted_at": pl.Series(20_700 + random.integers(120, size=jobs)).cast(pl.Date),
        "description": texts(employers, 300).gather(employer) + "\n\n" + texts(jobs, 500),
    }).with_row_index("job")  # fmt: skip
    reposts = table.sample(count - jobs, seed=seed).with_columns(
        pl.col("description") + "\n\nApply through our board today.", pl.col("organization") + " Inc."
    )
    return pl.concat([table, reposts]).with_columns(
        url=pl.format("https://board.example/acme/{}", pl.int_range(count)), language=pl.lit("en")
    )
