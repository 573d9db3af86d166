"""Charts of runs and sweeps. Each draws a frame that the caller can also get."""

from itertools import cycle

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from jobcache.lab.charts import AMBER, BLUE, GREEN, GREY, RED, figure, name_panel
from jobcache.lab.simulator.model.results import Result
from jobcache.lab.simulator.model.schemes import Scheme
from jobcache.trust import Policy


def over_time(result: Result) -> Figure:
    """Coverage, freshness and verification lag, from `result.days`."""
    days = result.days
    chart, (coverage, freshness, lag) = figure(size=(9.5, 2.8), columns=3)
    coverage.plot(days["day"], days["coverage"])
    freshness.plot(days["day"], days["mismatch"], label="differs from the live ad")
    freshness.plot(days["day"], days["wrong"], color=RED, label="wrong")
    freshness.legend(frameon=False, fontsize=8)
    lag.plot(days["day"], days["lag_hours"])
    for axes, title in (
        (coverage, "Ads with a cell"),
        (freshness, "Cells that are off"),
        (lag, "Hours to admit"),
    ):
        name_panel(axes, title)
        axes.set_xlabel("day")
        axes.set_ylim(bottom=0)
    for axes in (coverage, freshness):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return chart


def trust_timelines(result: Result, most: int = 60) -> Figure:
    """The overall scores of the busiest devices, from `result.scores`."""
    policy = result.settings
    chart, panels = figure("Scores of honest (blue) and bad (red) devices", size=(9.5, 3.2), columns=3)
    devices = (
        result.devices.sort("honest", "votes", descending=[False, True]).group_by("honest").head(most // 2)
    )
    honest = dict(devices.select("device", "honest").rows())
    for axes, trait in zip(panels, ("noise", "forgery", "laziness"), strict=True):
        steps = result.scores.filter(pl.col("trait") == trait, pl.col("device").is_in(list(honest)))
        for (device,), own in steps.group_by("device", maintain_order=True):
            colour, alpha = (BLUE, 0.3) if honest[device] else (RED, 0.8)
            axes.step(
                own["hour"] / 24, own["overall"], where="post", color=colour, alpha=alpha, linewidth=0.9
            )
        axes.axhline(policy.revoke, color=GREY, linestyle="--", linewidth=1)
        axes.set(xlabel="day", xlim=(0, result.scenario.days), ylim=(policy.floor - 1, policy.revoke + 5))
        name_panel(axes, trait.capitalize())
    panels[0].set_ylabel("log odds; revoked above the dashes")
    return chart


def capacity(sizes: pl.DataFrame) -> Figure:
    """The frame of `tuning.fleet_sizes`."""
    chart, (lag, mismatch) = figure(size=(8, 2.8), columns=2)
    colours = [GREEN if good else AMBER for good in sizes["keeps_up"]]
    for axes, name, title in ((lag, "lag_hours", "Hours to admit"), (mismatch, "mismatch", "Total mismatch")):
        axes.bar(sizes["devices"].cast(pl.String), sizes[name].fill_null(0), color=colours)
        axes.set_xlabel("devices (green keeps up)")
        name_panel(axes, title)
    mismatch.yaxis.set_major_formatter(PercentFormatter(1))
    return chart


def setting(summary: pl.DataFrame, name: str, chosen: Policy | Scheme | None = None) -> Figure:
    """Cost and harm against one setting, from the rows of `summarize` that vary only that one.

    Upright lines mark the setting's value in the default policy, and in the `chosen` one.
    """
    chart, (cost, harm) = figure(size=(8, 2.8), columns=2)
    for (scenario,), rows in summary.sort(name).group_by("scenario", maintain_order=True):
        for axes, metric in ((cost, "overhead"), (harm, "wrong_ppm")):
            axes.errorbar(
                rows[name], rows[metric], _reach(rows, metric), marker="o", capsize=3, label=scenario
            )
    values = summary[name].unique().sort().to_list()
    for axes, title in ((cost, "Overhead"), (harm, "Wrong cell-time, ppm")):
        axes.axvline(getattr(Policy(), name), color=GREY, linestyle="--", linewidth=1, label="default")
        if isinstance(chosen, Policy):
            axes.axvline(getattr(chosen, name), color=GREEN, linestyle=":", linewidth=2, label="chosen")
        axes.set(xlabel=name, xscale="log" if name.endswith("threshold") else "linear")
        axes.set_xticks(values, [f"{value:g}" for value in values])
        axes.tick_params(axis="x", which="minor", length=0)
        name_panel(axes, title)
    cost.yaxis.set_major_formatter(PercentFormatter(1))
    cost.legend(frameon=False, fontsize=8)
    _ppm_scale(harm)
    return chart


def pareto(worst: pl.DataFrame, chosen: str = "", budget: float | None = None) -> Figure:
    """The frame of `tuning.worst_case`. Our settings are blue, the chosen one green, the default ringed."""
    chart, (axes,) = figure("Harm against cost, in each policy's worst scenario", size=(8, 4))
    shapes = cycle("s^DvP<X>")
    for rows in worst.iter_slices(1):
        name = rows["policy"].item()
        ours = name == "default" or name.partition("=")[0] in Policy.model_fields
        colour = GREEN if name == chosen else BLUE if ours else GREY
        point = rows["overhead"].item(), rows["wrong_ppm"].item()
        reach = _reach(rows, "wrong_ppm"), _reach(rows, "overhead")
        axes.errorbar(*point, *reach, color=colour, elinewidth=0.5, alpha=0.6)
        label = "chosen" if name == chosen else None if ours else name.replace("$", r"\$")
        if name == "default":
            axes.scatter(*point, s=170, facecolors="none", edgecolors=BLUE, label="default", zorder=4)
        axes.scatter(*point, marker="o" if ours else next(shapes), color=colour, label=label, zorder=3)
    axes.scatter([], [], color=BLUE, label="our other settings")
    front = worst.filter("pareto").sort("overhead")
    axes.step(
        front["overhead"], front["wrong_ppm"], where="post", color=AMBER, linewidth=1, label="Pareto front"
    )
    if budget is not None:
        axes.axhline(budget, color=RED, linestyle="--", linewidth=1, label="budget")
    axes.set(xlabel="overhead", ylabel="wrong cell-time, ppm")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    chart.legend(frameon=False, fontsize=9, loc="outside right center")
    _ppm_scale(axes)
    return chart


def search(trials: pl.DataFrame) -> Figure:
    """The frame `WorstCases.trials`: each cheat's harm as a dot, and the worst so far as a line."""
    chart, (axes,) = figure("The search for each policy's worst cheat", size=(8, 3.6))
    for (policy,), rows in trials.group_by("policy", maintain_order=True):
        number, harm = rows["trial"] + 1, rows["wrong_ppm"]
        (line,) = axes.step(number, harm.cum_max(), where="post", label=str(policy).replace("$", r"\$"))
        axes.scatter(number, harm, s=12, color=line.get_color(), alpha=0.5)
    axes.set(xlabel="trial", ylabel="wrong cell-time, ppm")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    chart.legend(frameon=False, fontsize=9, loc="outside right center")
    _ppm_scale(axes)
    return chart


def _reach(rows: pl.DataFrame, metric: str) -> list[pl.Series]:
    below, above = rows[metric] - rows[f"{metric}_low"], rows[f"{metric}_high"] - rows[metric]
    return [side.fill_null(0).clip(0) for side in (below, above)]


def _ppm_scale(axes: Axes) -> None:
    axes.set_yscale("symlog", linthresh=10)  # logarithmic, with room for zero
    axes.set_ylim(-2, 2 * max(10, axes.dataLim.y1))
    axes.yaxis.set_major_formatter("{x:,.0f}")
