"""How the job market report looks: each function is one of its parts."""

from datetime import timedelta

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from jobcache.lab import charts, page, sources
from jobcache.lab.market import MIN_PAY_SAMPLE, Market

_WEEKS = 12
_ARRANGEMENTS = {
    "remote": ("Remote", charts.GREEN),
    "hybrid": ("Hybrid", charts.BLUE),
    "onsite": ("On site", charts.AMBER),
    None: ("Not stated", charts.GREY),
}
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
    if market.ads.is_empty():
        return block + page.verdict(market.verdict)
    troubled = market.sources.filter(pl.col("state").is_in(sources.TROUBLED)).height
    warning = (
        f"{page.counted(troubled, 'source')} could not be read lately, so some of this may be out of date."
    )
    figures = {
        "Open jobs": market.jobs.height,
        "New": market.new.height,
        "Changed": market.changed.height,
        "Closed": market.closed.height,
        "Fully remote": page.percent(market.remote_share),
        "State their pay": page.percent(
            market.paid.height / market.jobs.height if market.jobs.height else None
        ),
    }
    return (
        block
        + page.verdict(market.verdict, "warn" if troubled else "good", [warning] * bool(troubled))
        + page.tiles(figures)
    )


def hiring(market: Market) -> Figure | None:
    return _rankings(market, {"Who is hiring": market.employers, "Where": market.towns})


def places(market: Market) -> Figure | None:
    return _rankings(market, {"Countries": market.countries, "Commonest titles": market.count("title")})


def demand(market: Market) -> Figure | None:
    kinds = market.count("role_family").with_columns(pl.col("name").str.replace_all("_", " "))
    return _rankings(market, {"Kinds of work": kinds, "Skills asked for": market.count("skills")})


def _rankings(market: Market, counts: dict[str, pl.DataFrame]) -> Figure | None:
    tops = {title: frame.head(market.parameters.top) for title, frame in counts.items() if frame.height}
    if not tops:
        return None
    rows = max(top.height for top in tops.values())
    chart, panels = charts.figure(size=(9, 0.55 + 0.25 * rows), columns=len(tops))
    for axes, (title, top) in zip(panels, tops.items(), strict=True):
        charts.draw_bars(axes, top["name"].to_list(), top["jobs"].to_list())
        axes.set_ylim(rows - 0.4, -0.6)
        charts.name_panel(axes, title)
    return chart


def rhythm(market: Market) -> Figure | None:
    """When today's open jobs were posted, and where their work is done."""
    if market.jobs.is_empty():
        return None
    chart, (weekly, arranged) = charts.figure(size=(9, 2.3), columns=2)
    today = market.window.end.date()
    posted = pl.coalesce("posted_at", pl.col("first_seen").dt.date())
    weeks = market.jobs.select(((pl.lit(today) - posted).dt.total_days() // 7).clip(0)).to_series()
    weekly.bar(range(_WEEKS), [int((weeks == week).sum()) for week in range(_WEEKS)], color=charts.BLUE)
    marks = range(0, _WEEKS, 3)
    weekly.set_xticks(marks, [f"{today - timedelta(weeks=week):%d %b}".lstrip("0") for week in marks])
    weekly.invert_xaxis()
    weekly.grid(False, axis="x")
    weekly.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    charts.name_panel(weekly, "Open jobs by the week they were posted")
    names, colours = zip(*_ARRANGEMENTS.values(), strict=True)
    counts = [int(market.jobs["remote"].eq_missing(value).sum()) for value in _ARRANGEMENTS]
    charts.draw_bars(arranged, names, counts, colours=colours)
    charts.name_panel(arranged, "Where the work is done")
    return chart


def pay_chart(market: Market) -> Figure | None:
    groups = market.pay.head(3).to_dicts()
    if not groups:
        return None
    chart, panels = charts.figure(size=(9, 2.2), columns=len(groups))
    for axes, group in zip(panels, groups, strict=True):
        _histogram(axes, market.paid.filter(currency=group["currency"], period=group["period"])["pay"])
        axes.axvline(group["median"], color=charts.AMBER, linewidth=2)
        charts.name_panel(
            axes, f"{group['currency']} per {group['period']}: median {page.shown(group['median'])}"
        )
    return chart


def _histogram(axes: Axes, pay: pl.Series) -> None:
    # One mistyped salary would squeeze all the others into a single bar.
    low, high = pay.quantile(0.02, "higher"), pay.quantile(0.98, "lower")
    axes.hist(pay.clip(low, high).to_numpy(), bins=12, color=charts.BLUE, rwidth=0.9)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.grid(False, axis="x")


def pay_table(market: Market) -> page.Block:
    return page.table(market.pay, empty="Too few jobs state their pay.") + page.note(
        "Each job counts with the middle of its range. Currencies and periods are never mixed or converted, "
        f"and a group of fewer than {MIN_PAY_SAMPLE} jobs is left out."
    )


def movements(market: Market) -> page.Block:
    words = pl.element()
    for pattern, word in _CHANGE_WORDS.items():
        words = words.str.replace_all(pattern, word)
    what = pl.col("changed").list.eval(words).list.unique(maintain_order=True)
    pay = pl.struct("^salary_.*$").map_elements(_pay_text, pl.String)
    return (
        _listing(market, "New", market.new, pay=pay)
        + _listing(market, "Changed", market.changed, what_changed=what)
        + _listing(market, "Closed", market.closed, closed=pl.col("ended").dt.date())
    )


def _listing(market: Market, title: str, jobs: pl.DataFrame, **last: pl.Expr) -> page.Block:
    top = jobs.head(market.parameters.top).select(
        "title",
        employer="organization",
        place=pl.coalesce("locality", "location"),
        url=pl.lit(None) if market.is_sample else "url",  # invented ads lead nowhere
        **last,
    )
    shown = f"the latest {top.height} of " if jobs.height > top.height else ""
    return page.heading(f"{title}: {shown}{page.counted(jobs.height, 'job')}") + page.table(
        top, top.height, link="url"
    )


def _pay_text(job: dict[str, object]) -> str:
    low, high = job["salary_min"], job["salary_max"]
    if not (amounts := "–".join(dict.fromkeys(page.shown(amount) for amount in (low, high) if amount))):
        return ""
    bound = "" if low and high else "from" if low else "up to"
    period = job["salary_period"] and f"per {job['salary_period']}"
    return " ".join(str(part) for part in (bound, job["salary_currency"], amounts, period) if part)


def coverage(market: Market) -> Figure | None:
    if not (shares := sorted(market.coverage.items(), key=lambda share: -share[1])):
        return None
    chart, panels = charts.figure("Share of open ads that fill each field", size=(9, 2.3), columns=2)
    half = (len(shares) + 1) // 2
    for axes, part in zip(panels, (shares[:half], shares[half:]), strict=True):
        charts.draw_bars(axes, [name for name, _ in part], [100 * share for _, share in part], "%")
        axes.set_xlim(0, 115)
    return chart


def provenance(market: Market) -> page.Block:
    return (
        sources.health_table(market.sources, market.window.end)
        + page.note(
            f"{page.counted(market.open_ads.height, 'open ad')} advertise these jobs. Ads that are grouped "
            "as one job count once. The remote share is of the jobs that say where the work is done."
        )
        + market.parameters.colophon(last_read=market.data_age)
    )
