"""`jobcache annotate`: find the occupations, skills and comparable pay in any table of ads."""

from pathlib import Path
from typing import Any

import click


def _rates(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, float] | None:
    try:
        return {code: float(worth) for code, worth in (each.split("=") for each in given)} or None
    except ValueError:
        raise click.BadParameter("Write each like USD=0.92.") from None


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .csv, .parquet or .jsonl file.  [default: FILE's name with -annotated.csv]",
)
@click.option("--skills", metavar="FILE", help="Your own skills: one on each row, then its other spellings.")
@click.option("--currency", metavar="CODE", help="Also give a year's pay in this currency, such as EUR.")
@click.option(
    "--rate",
    "rates",
    metavar="CODE=WORTH",
    multiple=True,
    callback=_rates,
    help="What one unit is worth in --currency.  [default: the European Central Bank's rates]",
)
@click.option("--pay-from-text", is_flag=True, help="Look for pay in descriptions too, as --currency does.")
@click.option("--explain", is_flag=True, help="Add the words that each facet rests on.")
def command(file: Path, output: Path | None, **options: Any) -> None:
    """Add each ad's occupation, seniority, skills, requirements, yearly pay and regions to a table.

    FILE is CSV, Parquet or JSON Lines, such as a JobSpy export. It needs a title.
    """
    from jobcache.query.export import write_table
    from jobcache.tabular.annotating import annotate_ads

    ads = annotate_ads(file, **options)
    target = output or file.with_name(f"{file.stem}-annotated.csv")
    write_table(iter([ads]), target)
    with_pay = ads.select("salary_year_min", "salary_year_max").max_horizontal().count()
    click.echo(
        f"Ads: {ads.height:,}. With an occupation: {ads['isco_code'].count():,}. "
        f"With a year's pay: {with_pay:,}. With implausible pay: {ads['salary_implausible'].sum():,}. "
        f"Wrote {target}."
    )
