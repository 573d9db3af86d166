"""One look for every matplotlib chart. Figures hold no pyplot state, and show themselves as SVG."""

import io
import warnings
from collections.abc import Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jobcache.lab.page import AMBER, BLUE, GREEN, GREY, RED

__all__ = ["AMBER", "BLUE", "GREEN", "GREY", "INK", "PALETTE", "RED", "figure", "label_rows", "name_panel"]

PALETTE = (BLUE, AMBER, GREEN, RED, "#7a5fb0", "#3aa6b9", GREY, "#a9714b")
INK, RULE = "#1f2933", "#e3e7ec"
MAX_LABEL_LENGTH = 34


class Chart(Figure):
    """A figure that shows itself as SVG in a notebook, with no need for pyplot."""

    def _repr_svg_(self) -> str:
        svg = io.StringIO()
        # The reader's browser draws the text, so a script that our font lacks still shows.
        with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format")))
        text = svg.getvalue()
        return text[text.index("<svg") :]


def figure(
    title: str = "", *, size: tuple[float, float] = (8, 3.2), columns: int = 1
) -> tuple[Figure, list[Axes]]:
    """A chart in the reports' style, and its panels from left to right."""
    chart = Chart(figsize=size, layout="constrained")
    panels = list(chart.subplots(1, columns, squeeze=False)[0])
    for axes in panels:
        axes.set_prop_cycle(color=PALETTE)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(color=GREY, labelcolor=INK, labelsize=9)
        axes.grid(color=RULE, linewidth=0.8)
        axes.set_axisbelow(True)
    if title:
        chart.suptitle(title, x=0.01, ha="left", fontsize=11, fontweight="bold", color=INK, parse_math=False)
    return chart, panels


def name_panel(axes: Axes, title: str) -> None:
    """Give a panel its title. A `$` in it starts no formula."""
    axes.set_title(title, loc="left", fontsize=10, fontweight="bold", color=INK, parse_math=False)


def label_rows(axes: Axes, labels: Sequence[object]) -> None:
    """Name a panel's rows from the top. The labels may be an ad's text, so `$` starts no formula."""
    texts = [" ".join(str(label).split()) for label in labels]
    short = [text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…" for text in texts]
    axes.set_yticks(range(len(short)), short, parse_math=False)
    axes.set_ylim(max(len(short), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")
