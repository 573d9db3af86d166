"""The ad_grouping notebook: its parameters, and a Study told in words, tables and charts."""

import os
from pathlib import Path
from typing import Any, Literal

from matplotlib.figure import Figure
from pydantic import Field
from scipy.special import logit

from jobcache.contract import BadInput
from jobcache.contract.enrichment import PACKS, Grouping, PackName
from jobcache.lab import charts, page
from jobcache.lab.grouping.labels import Labels
from jobcache.lab.grouping.practice import with_hard_cases
from jobcache.lab.grouping.study import Study
from jobcache.lab.window import ReportParameters
from jobcache.query.snapshot import Snapshots
from jobcache.tabular.grouping import COLUMNS
from jobcache.tabular.tables import Table, read_table

_NO_LABELS = page.note("This needs labelled pairs: see the parameter `pairs`.")


class GroupingParameters(ReportParameters):
    """The notebook's parameters, which its first code cell explains."""

    file: str
    pairs: str
    across_places: bool
    min_precision: float = Field(gt=0, le=1)
    embeddings: PackName | Literal[""]
    settings_file: str
    seed: int = Field(ge=0)


def study_of(given: GroupingParameters) -> Study:
    """Read the ads and the labels that the parameters name."""
    if given.file and given.store:
        raise BadInput("Give `store` or `file`, not both.")
    if given.file:
        table = read_table(given.file, COLUMNS)
    else:
        with given.opened() as store:
            ads = Snapshots(store).ads([column.name for column in COLUMNS])
            table = read_table(ads.sort("ad_id"), COLUMNS)
    synthetic = not (given.file or given.store or os.environ.get("JOBCACHE_STORE"))
    pairs: Table | None = given.pairs or None
    if synthetic and not given.pairs:
        table, pairs = with_hard_cases(table, given.seed)
    labels = None if pairs is None else Labels.read(pairs, table)
    start = Grouping(across_places=given.across_places)
    return Study(table, labels, start, given.min_precision, given.seed, synthetic)


def headline(study: Study) -> page.Block:
    """How many roles the ads are, and how well the chosen threshold does."""
    ads, roles = study.table.height, len(set(study.roles))
    text = (
        f"{page.counted(ads, 'ad')} are {page.counted(roles, 'role')}, at a threshold of {study.threshold:g}."
    )
    if not study.labels:
        return page.verdict(text, details=["With no labelled pairs, the threshold stays at its default."])
    chosen = _chosen(study)
    met = chosen["precision"] >= study.min_precision
    details = [
        f"It has the best F1 among those with a precision of {study.min_precision:.0%}."
        if met
        else f"No threshold reaches a precision of {study.min_precision:.0%}. The best is "
        f"{max(study.joining['precision']):.1%}, so check the false merges below, and their labels.",
        f"These figures are from the {len(study.labels):,} pairs that chose it. The true "
        f"precision may be as low as {study.least_precision(study.labels):.1%} (95% interval).",
    ]
    if study.synthetic:
        details.append(
            "The ads are invented, with hard cases added. Tune on your own before you rely on this."
        )
    figures = {
        "Precision": chosen["precision"],
        "Recall": chosen["recall"],
        "F1": chosen["f1"],
        "Blocking recall": study.blocking_recall(study.labels),
        "Ads in exactly the right role": study.whole_roles(study.labels),
    }
    tiles = page.tiles({name: f"{share:.1%}" for name, share in figures.items()})
    return page.verdict(text, "good" if met else "warn", details) + tiles


def curve(study: Study) -> Figure:
    """Precision and recall at each threshold or, without labels, the number of roles."""
    title = "Precision and recall" if study.labels else "Roles"
    chart, (axes,) = charts.figure(f"{title} against the threshold")
    for name in ("precision", "recall", "f1") if study.labels else ("roles",):
        axes.plot(
            study.curve["threshold"], study.curve[name], marker="o", markersize=4, label=name.capitalize()
        )
    axes.axvline(study.threshold, color=charts.GREY, linestyle="--", linewidth=1, label="Chosen")
    axes.set_xscale("logit")
    ticks = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlabel("Threshold, with both ends stretched")
    axes.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    return chart


def mistakes(study: Study, count: int = 8) -> page.Block:
    """The pairs nearest to the threshold and, given labels, those that were grouped wrongly."""
    closest = page.heading("The closest calls") + page.table(study.borderline(count))
    if not study.labels:
        return closest
    merges, misses = (study.mistakes(study.labels, same=same) for same in (False, True))
    return (
        closest
        + page.heading(f"False merges: {merges.height:,}")
        + page.table(merges, count)
        + page.heading(f"Misses: {misses.height:,}")
        + page.table(misses, count)
    )


def why(study: Study, a: int | None = None, b: int | None = None) -> Figure | page.Block:
    """A waterfall of the signals for two rows; by default, for the pair nearest to the threshold."""
    if a is None or b is None:
        if (nearest := study.borderline(1)).is_empty():
            return page.note("No two ads were alike enough to be scored.")
        a, b = nearest.select("row_a", "row_b").row(0)
    parts = study.why(a, b)
    if not parts["log_odds"].is_finite().all():
        return page.paragraph(f"Rows {a} and {b} are kept apart by a rule: {parts['signal'][0]}.")
    titles = " and ".join(f"“{(study.table['title'][row] or '')[:40]}”" for row in (a, b))
    chart, (axes,) = charts.figure(f"Rows {a} and {b}: {titles}", size=(8, 1.2 + 0.3 * parts.height))
    steps = parts["log_odds"].to_numpy()
    colours = [charts.GREEN if step > 0 else charts.RED for step in steps]
    bars = axes.barh(range(len(steps)), steps, left=steps.cumsum() - steps, height=0.68, color=colours)
    axes.bar_label(bars, [f"{step:+.1f}" for step in steps], padding=4, fontsize=9)
    charts.label_rows(axes, [name.replace("_", " ") for name in parts["signal"]])
    axes.axvline(logit(study.threshold), color=charts.GREY, linestyle="--", linewidth=1)
    axes.set_xlabel("Log-odds so far. The pair is joined if it ends right of the dashed line.")
    axes.use_sticky_edges = False
    axes.margins(x=0.1)
    return chart


def comparison(study: Study, given: GroupingParameters) -> page.Block:
    """Our figures beside those of the usual methods."""
    if not study.labels:
        return _NO_LABELS
    table = page.table(study.compare(study.labels, PACKS[given.embeddings] if given.embeddings else None))
    hint = 'Set `embeddings` to "multilingual" or "english" to add sentence-transformers (the models extra).'
    return table if given.embeddings else table + page.note(hint)


def save(study: Study, path: str) -> page.Block:
    """Write the chosen settings, unless the file holds better-founded ones."""
    if not path:
        return page.note("No settings were written, as `settings_file` is empty.")
    file = Path(path).expanduser().resolve()
    if file.exists() and _worth(Grouping.load(file)) > _worth(study.settings):
        return page.note(f"{file} was left as it is, as it holds your own settings. Name another file.")
    study.settings.save(file)
    return page.paragraph(
        f"Wrote {file}. To use it: jobcache collect --grouping {file.name} URL, "
        f"or for a fleet: jobcache admin enrich --grouping {file.name} --reason WHY"
    )


def summary(study: Study) -> page.Summary:
    """The figures that a scheduled run saves."""
    return page.summary({"ads": study.table.height, **_chosen(study), "synthetic": study.synthetic})


def _worth(settings: Grouping) -> int:
    """What is lost with a file: most if a person typed it, and nothing if no labels of theirs chose it."""
    if not (origin := settings.tuned_on):
        return 2
    return int(bool(origin.get("labelled_pairs")) and not origin.get("synthetic"))


def _chosen(study: Study) -> dict[str, Any]:
    return study.curve.filter(threshold=study.threshold).row(0, named=True)
