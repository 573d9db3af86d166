"""A report's charts, in plain HTML. They fit any width, and their text can be selected and searched."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from jobcache.lab.page import BLUE, GREY, MUTED, Block, shown

_ROW = "display:flex;align-items:center;min-height:1.7em"
# A long name, such as an occupation's, takes two lines before it is cut.
_LABEL = (
    "width:42%;max-width:16em;margin:2px 8px 2px 0;line-height:1.15;max-height:2.3em;overflow:hidden;"
    "overflow-wrap:break-word"
)
_FIGURE = "text-align:right;white-space:nowrap"
# This is opaque, as a translucent blue all but vanishes in a dark theme.
_PALE = "#a3bfe2"


class Bar(NamedTuple):
    """One bar of a chart."""

    label: str
    value: float
    part: float | None = None  # this much of it stands out
    text: str | None = None  # in place of the value
    colour: str = BLUE


class Span(NamedTuple):
    """One row of a chart of ranges, with the size of the sample behind it."""

    label: str
    low: float
    middle: float
    high: float
    size: int


def beside(*charts: Block | None) -> Block | None:
    """Two charts to a row, or one on a phone."""
    if not (drawn := [chart for chart in charts if chart]):
        return None
    return Block(
        f'<div style="display:flex;flex-wrap:wrap;column-gap:36px">{"".join(c.html for c in drawn)}</div>',
        "\n\n".join(chart.text for chart in drawn),
    )


def rows(title: str, bars: Sequence[Bar], about: str = "", full: float | None = None) -> Block | None:
    """Bars that lie down. One of the value `full`, by default the largest, fills the width."""
    full = full or max((bar.value for bar in bars), default=0) or 1
    drawn = (_row(bar.label, _boxes(bar, full), _text(bar)) for bar in bars)
    return _figure(title, about, "".join(drawn), [(bar.label, _text(bar)) for bar in bars])


def columns(title: str, bars: Sequence[Bar], about: str = "", label_every: int = 3) -> Block | None:
    """Bars that stand, such as one for each week. The last is labelled, and every few before it."""
    full = max((bar.value for bar in bars), default=0) or 1
    drawn = "".join(
        f'<div style="flex:1;min-width:0;text-align:center" title="{escape(bar.label)}">'
        f"<div>{escape(_text(bar)) if bar.value else ''}</div>"
        f'<div style="height:{7.5 * bar.value / full:.2f}em;margin:0 2px;border-radius:2px 2px 0 0;'
        f'background:{_PALE if bar.part == 0 else bar.colour}"></div>'
        f'<div style="display:flex;justify-content:center;height:1.6em;white-space:nowrap;{MUTED};'
        f'border-top:1px solid {GREY}">{"" if from_last % label_every else escape(bar.label)}</div></div>'
        for from_last, bar in reversed([*enumerate(reversed(bars))])
    )
    chart = f'<div style="display:flex;align-items:flex-end;padding:0 6px;font-size:.9em">{drawn}</div>'
    return _figure(title, about, chart, [(bar.label, _text(bar)) for bar in bars])


def spans(title: str, ranges: Sequence[Span], about: str = "") -> Block | None:
    """Ranges on one scale from zero, each with a mark at its middle."""
    full = max((span.high for span in ranges), default=0) or 1
    drawn = (
        _row(
            span.label,
            f'<div style="width:{_share(span.low, full)};height:1px;background:{GREY}"></div>'
            + f'<div style="width:3px;height:1.3em;flex:none;background:{BLUE}"></div>'.join(
                f'<div style="width:{_share(width, full)};height:.8em;background:{_PALE}"></div>'
                for width in (span.middle - span.low, span.high - span.middle)
            ),
            shown(span.middle),
            f"of {span.size:,}",
        )
        for span in ranges
    )
    lines = [(span.label, f"{shown(span.middle)} of {span.size:,}") for span in ranges]
    return _figure(title, about, "".join(drawn), lines)


def _boxes(bar: Bar, full: float) -> str:
    strong = bar.value if bar.part is None else bar.part
    return "".join(
        f'<div style="width:{_share(value, full)};height:1.05em;background:{colour}"></div>'
        for value, colour in ((bar.value - strong, _PALE), (strong, bar.colour))
    )


def _row(label: str, marks: str, text: str, aside: str = "") -> str:
    name = escape(shown(label))
    last = aside and f'<div style="width:4em;{_FIGURE};{MUTED}">{escape(aside)}</div>'
    return (
        f'<div style="{_ROW}"><div style="{_LABEL}" title="{name}">{name}</div>'
        f'<div style="flex:1;display:flex;align-items:center;min-width:0">{marks}</div>'
        f'<div style="width:4.6em;{_FIGURE}">{escape(text)}</div>{last}</div>'
    )


def _figure(title: str, about: str, chart: str, data: Iterable[tuple[str, str]]) -> Block | None:
    if not (lines := [f"{label}: {text}" for label, text in data]):
        return None
    return Block(
        '<figure style="flex:1 1 340px;min-width:0;margin:12px 0;font-size:.9em">'
        '<figcaption style="margin-bottom:6px">'
        f'<b style="font-size:1.1em">{escape(title)}</b> <span style="{MUTED}">&nbsp;{escape(about)}</span>'
        f"</figcaption>{chart}</figure>",
        "\n".join([title, *lines]),
    )


def _text(bar: Bar) -> str:
    return shown(bar.value) if bar.text is None else bar.text


def _share(value: float, full: float) -> str:
    return f"{min(max(value / full, 0), 1):.2%}"
