"""How many bytes a store takes for each ad, table by table, after a collect and a month of daily ones.

    python -m benchmarks.storage [FILE]

FILE is a Parquet file of real ads, with the columns title, organization, location and description (text
or Markdown). Without it the ads are made up, and compress worse. Ads with equal texts count once. They
are served as Greenhouse boards, so each has its description as HTML and as text. The figure is the size
of the SQLite file, free pages included, less that of an empty store.
"""

import argparse
import html
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import httpx
import mistune
import polars as pl

import jobcache
from benchmarks.inputs.made_up_ads import made_up_ads

ADS_PER_BOARD = 100
_SIZES = """
    SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) GROUP BY 1 ORDER BY 2 DESC
"""


def boards_of(ads: pl.DataFrame) -> dict[str, list[dict[str, object]]]:
    boards: dict[str, list[dict[str, object]]] = {}
    for number, ad in enumerate(ads.sort("organization").iter_rows(named=True)):
        name = f"employer{number // ADS_PER_BOARD}"
        boards.setdefault(name, []).append({
            "id": 4_000_000 + number, "title": ad["title"], "company_name": ad["organization"],
            "absolute_url": f"https://job-boards.greenhouse.io/{name}/jobs/{4_000_000 + number}",
            "location": {"name": ad["location"]}, "departments": [{"name": "Operations"}],
            "first_published": "2026-12-01T09:30:00-05:00", "requisition_id": f"R-{number}",
            "content": html.escape(str(mistune.html(ad["description"]))),
        })  # fmt: skip
    return boards


def table_sizes(path: Path) -> dict[str, int]:
    with closing(sqlite3.connect(path)) as db:
        return dict(db.execute(_SIZES).fetchall()) | {"the file": path.stat().st_size}


def measure(ads: pl.DataFrame, path: Path, days: int) -> None:
    boards = boards_of(ads)

    def answer(request: httpx.Request) -> httpx.Response:
        jobs = boards.get(request.url.path.removesuffix("/jobs").rpartition("/")[2])
        return (
            httpx.Response(200, json={"jobs": jobs, "meta": {"total": len(jobs)}})
            if jobs
            else httpx.Response(404)
        )

    with jobcache.open(path) as cache:
        cache.store.checkpoint()
        empty, sizes = table_sizes(path), []
        for day in range(days + 1):
            cache.collect(
                [f"https://job-boards.greenhouse.io/{name}" for name in boards], httpx.MockTransport(answer)
            )
            if day in (0, days):
                sizes.append(table_sizes(path))
        stored = cache.sql(
            "select count(*), avg(strlen(description)), avg(strlen(description_html)) from ads"
        )
    count, text, markup = stored.row(0)
    print(f"{count:,} ads, with {text:,.0f} bytes of text and {markup:,.0f} of HTML each")
    print(f"{'bytes for each ad':20}{'at first':>10}{f'{days} readings later':>20}")
    for name in sizes[-1]:
        first, last = ((each[name] - empty[name]) / count for each in (sizes[0], sizes[-1]))
        if last >= 20:
            print(f"{name:20}{first:10,.0f}{last:20,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    ads = pl.read_parquet(options.file) if options.file else made_up_ads(300 if options.quick else 2_000)
    with tempfile.TemporaryDirectory() as folder:
        distinct = ads.unique("description", maintain_order=True)
        measure(distinct, Path(folder, "jobs.db"), days=1 if options.quick else 30)


if __name__ == "__main__":
    main()
