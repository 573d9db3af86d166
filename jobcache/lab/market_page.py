"""How the job market report looks: each function is one of its parts."""

from collections.abc import Iterator

import polars as pl

from jobcache.lab import bars, page, sources
from jobcache.lab.bars import Bar
from jobcache.lab.market import MIN_PAY_SAMPLE, Market

_WEEKS = 12
_PAY_CHARTS = 4
_ARRANGEMENTS = {"remote": "Remote", "hybrid": "Hybrid", "onsite": "On site"}
# Several fields change together, and a reader wants one word for them.
_CHANGE_WORDS = {
    r"^salary.*": "pay",
    r"^description.*": "text",
    r"^(locality|region|country_code|location)$": "place",
    r"^valid_through$": "closing date",
    r"^posted_at$": "date",
    r"_": " ",
}


def headline(market: Market) -> page.Block:
    given = market.parameters
    scope = [
        f"{name} “{value}”" for name in ("title", "employer", "country") if (value := getattr(given, name))
    ]
    about = [str(market.window), page.counted(market.sources.height, "source"), *scope]
    block = page.note(" · ".join([*about, *([sources.SAMPLE_NOTICE] if market.is_sample else [])]))
    frozen = (pl.col("state") == "paused") & (
        pl.col("found") > 0
    )  # its ads stay open, as nothing says otherwise
    troubled = market.sources.filter(pl.col("state").is_in(sources.TROUBLED) | frozen)["url"].to_list()
    warnings = [_warning(troubled)] if troubled else []
    if market.ads.is_empty():
        return block + page.verdict(market.verdict, "none", warnings)
    jobs = market.jobs.height
    figures = {
        "Open jobs": jobs,
        "New": market.new.height,
        "Changed": market.changed.height,
        "Closed": market.closed.height,
        "Fully remote": page.percent(market.remote_share),
        "State their pay": page.percent(market.paid.height / jobs if jobs else None),
    }
    verdict = page.verdict(market.verdict, "warn" if troubled else "plain", [*warnings, *_highlights(market)])
    return block + verdict + page.tiles(figures)


def _warning(troubled: list[str]) -> str:
    names = ", ".join(map(sources.short, troubled[:3]))
    more = f" and {len(troubled) - 3:,} more" if len(troubled) > 3 else ""
    return f"Some of this may be out of date, for want of a recent reading of {names}{more}."


def _highlights(market: Market) -> Iterator[str]:
    if market.employers.height > 1 and (most := market.employers.select(pl.max("new")).item()):
        first, *others = market.employers.filter(new=most)["name"]
        who = f"{first} and {page.counted(len(others), 'other')} each" if others else first
        yield f"{who} opened the most new jobs: {most:,}."
    if typical := [
        f"{group['currency']} {page.shown(group['median'])} per {group['period']}"
        for group in market.pay.head(2).to_dicts()
    ]:
        yield f"Median stated pay is {', and '.join(typical)}."
    for name, jobs in market.count("skills").select("name", "jobs").head(1).rows():
        yield f"{name} leads the skills, in {page.percent(jobs / market.jobs.height)} of the open jobs."


def hiring(market: Market) -> page.Block | None:
    kinds = market.count(_in_words(pl.col("role_family")))
    return bars.beside(
        _ranking(market, "Who is hiring", market.employers, "open jobs; the new ones are darker"),
        _ranking(market, "Kinds of work", kinds),
        _rhythm(market),
        _ranking(market, "Countries", market.countries),
    )


def demand(market: Market) -> page.Block | None:
    return bars.beside(
        _ranking(market, "Towns", market.towns),
        _ranking(market, "Skills asked for", market.count("skills")),
        _arrangements(market),
        _ranking(market, "Seniority", market.count(_in_words(pl.col("seniority"))), "where the title says"),
    )


def _ranking(market: Market, title: str, counts: pl.DataFrame, about: str = "") -> page.Block | None:
    top = counts.head(market.parameters.top).select("name", "jobs", "new")
    return bars.rows(title, [Bar(*row) for row in top.rows()], about)


def _rhythm(market: Market) -> page.Block | None:
    weeks = [
        Bar(f"{end.day} {end:%b}", count, count * (end > market.window.start))
        for end, count in market.weeks(_WEEKS).items()
    ]
    dated = any(week.value for week in weeks)
    return bars.columns("When they were posted", weeks, "open jobs, by week") if dated else None


def _arrangements(market: Market) -> page.Block | None:
    counts = {row["name"]: row for row in market.count("remote").to_dicts()}
    said = sum(row["jobs"] for row in counts.values())
    shares = [
        Bar(label, row["jobs"], row["new"], page.percent(row["jobs"] / said))
        for name, label in _ARRANGEMENTS.items()
        if (row := counts.get(name))
    ]
    return bars.rows("Where the work is done", shares, f"of the {page.counted(said, 'job')} that say")


def _in_words(name: pl.Expr) -> pl.Expr:
    return name.str.replace_all("_", " ").str.to_titlecase().replace("It", "IT")


def pay(market: Market) -> page.Block:
    kinds = market.pay_by("role_family").with_columns(_in_words(pl.col("role_family")))
    charts = []
    for currency, period in market.pay.select("currency", "period").rows():
        top = kinds.filter(currency=currency, period=period).head(market.parameters.top)
        ranges = top.sort("median", descending=True, maintain_order=True).drop("currency", "period", "jobs")
        if ranges.height > 1:
            spans = [bars.Span(*row) for row in ranges.rows()]
            charts.append(bars.spans(f"{currency} per {period}", spans, "the median, and the middle half"))
    table = page.table(market.pay, empty="Too few jobs state their pay.") + page.note(
        "Each job counts with the middle of its range. Currencies and periods are never mixed or converted, "
        f"and a group of fewer than {MIN_PAY_SAMPLE} jobs is left out."
    )
    drawn = bars.beside(*charts[:_PAY_CHARTS])
    return drawn + table if drawn else table


def movements(market: Market) -> page.Block:
    words = pl.element()
    for pattern, word in _CHANGE_WORDS.items():
        words = words.str.replace_all(pattern, word)
    stated = pl.struct("^salary_.*$").map_elements(_pay_text, pl.String)
    now = pl.when(stated == "").then(pl.lit("pay withdrawn")).otherwise("pay, now " + stated)
    what = pl.col("changed").list.eval(words).list.unique(maintain_order=True).list.join("; ")
    block = (
        _listing(market, "New", market.new, pay=stated)
        + _listing(market, "Changed", market.changed, what_changed=what.str.replace("pay", now, literal=True))
        + _listing(market, "Closed", market.closed, closed=pl.col("ended").dt.date())
    )
    if since := market.watched_since:
        block += page.note(
            f"Changes and closings are known from the first reading, on {since.day} {since:%B}."
        )
    if market.new.height < market.parameters.top:  # a quiet week should still show some jobs
        older = market.jobs.filter(~pl.col("is_new")).sort("began", "ad_id", descending=True, nulls_last=True)
        block += _listing(market, "Still open", older, pay=stated)
    return block


def _listing(market: Market, title: str, jobs: pl.DataFrame, **last: pl.Expr) -> page.Block:
    """The latest, with the employers taking turns, so that one busy board doesn't fill the list."""
    in_turns = jobs.sort(pl.int_range(pl.len()).over("org_id"), maintain_order=True)
    top = in_turns.head(market.parameters.top).select(
        "title",
        employer="organization",
        place=pl.coalesce("locality", "location"),
        url=pl.lit(None) if market.is_sample else "url",  # invented ads lead nowhere
        **last,
    )
    shown = f"{top.height} of " if jobs.height > top.height else ""
    heading = page.heading(f"{title}: {shown}{page.counted(jobs.height, 'job')}")
    return heading + page.table(top, top.height, link="url") if jobs.height else heading


def _pay_text(job: dict[str, object]) -> str:
    low, high = job["salary_min"], job["salary_max"]
    if not (amounts := "–".join(dict.fromkeys(page.shown(amount) for amount in (low, high) if amount))):
        return ""
    bound = "" if low and high else "from" if low else "up to"
    period = job["salary_period"] and f"per {job['salary_period']}"
    return " ".join(str(part) for part in (bound, job["salary_currency"], amounts, period) if part)


def coverage(market: Market) -> page.Block | None:
    ranked = sorted(market.coverage.items(), key=lambda share: -share[1])
    shares = [Bar(name, share, text=page.percent(share)) for name, share in ranked]
    half = (len(shares) + 1) // 2
    return bars.beside(
        bars.rows("The best filled fields", shares[:half], "share of open ads", full=1),
        bars.rows("The others", shares[half:], full=1),
    )


def provenance(market: Market) -> page.Block:
    return (
        sources.health_table(market.sources, market.window.end)
        + page.note(
            f"{page.counted(market.open_ads, 'open ad')} advertise these jobs. Ads that are grouped "
            "as one job count once. The remote share is of the jobs that say where the work is done."
        )
        + market.parameters.colophon(last_read=market.data_age)
    )
