"""How the job market report looks: each function is one of its parts."""

from collections.abc import Iterator
from html import escape

import polars as pl
import pycountry

from jobcache import sample
from jobcache.common.blocks import linked
from jobcache.lab import bars, page, sources
from jobcache.lab.bars import Bar
from jobcache.lab.market.report import MIN_SAMPLE, Market, spread

_WEEKS = 12
_PAY_CHARTS = 2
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
    """The verdict, any warning, and the main figures."""
    scope = [f"{name} “{value}”" for name, value in market.parameters.filters.items()]
    about = [str(market.window), page.counted(market.sources.height, "source"), *scope]
    block = page.note(" · ".join([*about, *sources.sample_notices(market.sources)]))
    # A paused source's ads stay open, as nothing says otherwise.
    frozen = (pl.col("state") == "paused") & (pl.col("found") > 0)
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
    for change, count in market.trends.weeks.tail(1).drop_nulls("change").select("change", "sources").rows():
        compared = f"at the {page.counted(count, 'source')} read in both weeks"
        yield f"Open jobs changed by {_signed(change)} in the last week, {compared}."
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
    """Charts of employers, occupations, posting dates and countries."""
    return bars.beside(
        _ranking(market, "Who is hiring", market.employers, "open jobs; the new ones are darker"),
        _ranking(market, "Occupations", market.count("occupation")),
        None if market.trends.weeks.height else _rhythm(market),
        _ranking(market, "Countries", market.countries),
    )


def demand(market: Market) -> page.Block | None:
    """Charts of towns, skills, remote work and seniority."""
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
    """The ads' own dates, which are all that a store too young for trends knows of the past."""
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


def trends(market: Market) -> page.Block | None:
    """Open, new and closed jobs by week, time on the market, and rising skills."""
    if market.ads.is_empty():
        return None
    weeks = market.trends.weeks

    def by_week(title: str, column: str) -> page.Block | None:
        counts = weeks.select("week", (pl.col(column) * pl.col("scale")).round().cast(pl.Int64))
        drawn = [Bar(f"{end.day} {end:%b}", count) for end, count in counts.rows()]
        return bars.columns(title, drawn[-_WEEKS:], "by week, scaled to the latest sources")

    charts = bars.beside(
        by_week("Open jobs", "open"),
        by_week("New jobs", "new"),
        by_week("Closed jobs", "closed"),
        _time_on_market(market),
        _rising_skills(market),
    )
    table = weeks.reverse().select(
        pl.col("week").dt.date().alias("week_ending"),
        pl.col("sources").alias("sources_compared"),
        pl.col("open", "new", "closed"),
        pl.col("change").map_elements(_signed, pl.String),
    )
    block = page.table(table, weeks.height, "Weekly trends begin once a source has been read for a week.")
    if weeks.height:
        block += page.note(
            "Each week counts only the sources that were read both before it and in it. The charts scale "
            "earlier weeks up or down, as if the latest week's sources had always been read."
        )
    return charts + block if charts else block


def _signed(share: float) -> str:
    return f"{share:+.1%}"


def _time_on_market(market: Market) -> page.Block | None:
    ended = market.days_on_market
    groups = pl.concat([ended.with_columns(occupation=pl.lit("All jobs")), ended])
    about = "of closed jobs"
    return _spans(
        "Days on the market", spread(groups, "days", "occupation").head(market.parameters.top), about
    )


def _rising_skills(market: Market) -> page.Block | None:
    shares = [
        Bar(skill, now, now - before, f"{100 * before:.0f}→{now:.0%}")
        for skill, before, now, _ in market.trends.rising_skills.head(market.parameters.top).rows()
    ]
    return bars.rows("Rising skills", shares, "share of the older jobs, and of the new")


def _spans(title: str, groups: pl.DataFrame, about: str) -> page.Block | None:
    """Draw rows of a name, a count and three quartiles."""
    drawn = [
        bars.Span(name, round(low), round(middle), round(high), count)
        for name, count, low, middle, high in groups.rows()
    ]
    return bars.spans(title, drawn, about)


def pay(market: Market) -> page.Block:
    """A year's pay by occupation and by region, and stated pay by currency and period."""
    groups = {
        "occupation": market.yearly_pay_by("occupation"),
        "region": market.yearly_pay_by("region_code").with_columns(
            pl.col("region_code").map_elements(_region_name, pl.String)
        ),
    }
    charts = []
    for currency in market.yearly_pay_by()["currency"].head(_PAY_CHARTS):
        for name, found in groups.items():
            top = found.filter(currency=currency).drop("currency").head(market.parameters.top)
            ranked = top.sort("median", descending=True, maintain_order=True)
            charts.append(_spans(f"{currency} a year, by {name}", ranked, "median and middle half"))
    remarks = [f"Each job counts with the middle of its range, and a group needs {MIN_SAMPLE} jobs."]
    if market.parameters.currency:
        remarks.append("The charts convert at the European Central Bank's rate for the day of posting.")
    left_out = {"implausible": market.implausible_pay, "in a currency with no rate": market.unconverted_pay}
    remarks += [
        f"{page.counted(n, 'job')} left out, as the pay is {why}." for why, n in left_out.items() if n
    ]
    table = page.table(market.pay, empty="Too few jobs state their pay.") + page.note(" ".join(remarks))
    drawn = bars.beside(*charts)
    return drawn + page.heading("As stated") + table if drawn else table


def _region_name(code: str) -> str:
    region = pycountry.subdivisions.get(code=code)  # type: ignore[no-untyped-call]
    return f"{region.name.partition(' [')[0]}, {code[:2]}" if region else code


def movements(market: Market) -> page.Block:
    """The latest of the new, changed and closed jobs."""
    words = pl.element()
    for pattern, word in _CHANGE_WORDS.items():
        words = words.str.replace_all(pattern, word)
    stated = _STATED_PAY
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
    return block


def _listing(market: Market, title: str, jobs: pl.DataFrame, **last: pl.Expr) -> page.Block:
    """The latest, with the employers taking turns, so that one busy board doesn't fill the list."""
    in_turns = jobs.sort(pl.int_range(pl.len()).over("org_id"), maintain_order=True)
    top = in_turns.head(market.parameters.top).select(
        "title",
        employer="organization",
        place=pl.coalesce("locality", "location"),
        url=_LINK,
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


_STATED_PAY = pl.struct("salary_min", "salary_max", "salary_currency", "salary_period").map_elements(
    _pay_text, pl.String
)
# An invented ad leads nowhere, so it has no link.
_LINK = pl.when(~pl.col("board").str.strip_chars_end("/").is_in(sample.SOURCES).fill_null(False)).then("url")


def all_jobs(market: Market) -> page.Block | None:
    """Every open job with a link to its ad, folded under its employer."""
    if market.jobs.is_empty():
        return None
    newest = market.jobs.sort("began", "ad_id", descending=True, nulls_last=True)
    facts = pl.coalesce("locality", "location"), _STATED_PAY.replace("", None), pl.col("posted_at")
    jobs = (
        newest.head(market.parameters.max_jobs)
        .select(
            pl.col("organization").fill_null("No employer named"),
            pl.col("title").fill_null("No title"),
            url=_LINK,
            facts=pl.concat_str(facts, separator=" · ", ignore_nulls=True),
        )
        .sort(pl.col("organization").str.to_lowercase(), maintain_order=True)
    )
    folds = []
    for (employer,), own in jobs.group_by("organization", maintain_order=True):
        items = "".join(
            f"<li>{linked(title, url)} <small>{escape(page.shown(facts))}</small></li>"
            for _, title, url, facts in own.rows()
        )
        name = f"{escape(page.shown(employer))} ({own.height:,})"
        folds.append(f"<details><summary>{name}</summary><ul>{items}</ul></details>")
    block = page.Block("".join(folds), page.counted(jobs.height, "open job"))
    if more := market.jobs.height - jobs.height:
        block += page.note(f"{more:,} older jobs are left out. Set a filter, or raise `max_jobs`.")
    return block


def coverage(market: Market) -> page.Block | None:
    """The share of open ads that fill each field."""
    ranked = sorted(market.coverage.items(), key=lambda share: -share[1])
    shares = [Bar(name, share, text=page.percent(share)) for name, share in ranked]
    half = (len(shares) + 1) // 2
    return bars.beside(
        bars.rows("The best filled fields", shares[:half], "share of open ads", full=1),
        bars.rows("The others", shares[half:], full=1),
    )


def provenance(market: Market) -> page.Block:
    """The sources' health, and how this report was made."""
    return (
        sources.health_table(market.sources, market.window.end)
        + page.note(
            f"{page.counted(market.open_ads, 'open ad')} advertise these jobs. Ads that are grouped "
            "as one job count once. The remote share is of the jobs that say where the work is done."
        )
        + market.parameters.colophon(last_read=market.data_age)
    )
