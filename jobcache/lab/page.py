"""The blocks that a report is made of. They look the same in Jupyter, and all text stays text."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import Any, Literal

import polars as pl

type Level = Literal["good", "warn", "bad", "plain", "none"]

SUMMARY_TYPE = "application/vnd.jobcache.summary+json"
MAX_CELL_LENGTH = 200

BLUE, GREEN, AMBER, RED, GREY = "#2f6bb3", "#2e8b68", "#d99a2b", "#c8503f", "#8b95a1"
_COLOURS = {"good": GREEN, "warn": AMBER, "bad": RED, "plain": BLUE, "none": GREY}
MUTED = "color:#66717e"
_CELL = "padding:6px 22px 6px 0;border-bottom:1px solid #8b95a133;vertical-align:top"


@dataclass(frozen=True, repr=False)
class Block:
    html: str
    text: str

    def __add__(self, other: Block) -> Block:
        return Block(self.html + other.html, f"{self.text}\n{other.text}")

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # The classes keep MathJax from reading "$50k to $60k" as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.html}</div>'


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def heading(text: str) -> Block:
    return Block(f"<h3>{escape(text)}</h3>", text)


def paragraph(text: str) -> Block:
    return Block(f"<p>{_prose(text)}</p>", text)


def note(text: str) -> Block:
    return Block(f'<p style="{MUTED};font-size:.9em">{_prose(text)}</p>', text)


def verdict(text: str, level: Level = "none", details: Iterable[str] = ()) -> Block:
    lines = list(details)
    items = "".join(f"<li>{_prose(line)}</li>" for line in lines)
    colour = _COLOURS[level]
    return Block(
        f'<div style="border-left:5px solid {colour};background:{colour}18;padding:14px 18px;'
        f'border-radius:6px;margin:10px 0"><div style="font-size:1.25em;font-weight:600">{escape(text)}</div>'
        + (f'<ul style="margin:8px 0 0;padding-left:20px">{items}</ul>' if items else "")
        + "</div>",
        "\n- ".join([text, *lines]),
    )


def tiles(figures: Mapping[str, object]) -> Block:
    boxes = "".join(
        '<div style="flex:1;min-width:104px;padding:10px 14px;border:1px solid #8b95a144;border-radius:8px">'
        f'<div style="font-size:1.7em;font-weight:650;line-height:1.25">{escape(shown(value))}</div>'
        f'<div style="{MUTED};font-size:.85em">{escape(label)}</div></div>'
        for label, value in figures.items()
    )
    return Block(
        f'<div style="display:flex;flex-wrap:wrap;gap:10px;margin:14px 0">{boxes}</div>',
        " · ".join(f"{label}: {shown(value)}" for label, value in figures.items()),
    )


def table(frame: pl.DataFrame, limit: int = 20, empty: str = "None.", link: str | None = None) -> Block:
    """A frame's first rows. `link` names a column of URLs, which the first column then leads to."""
    if frame.is_empty():
        return note(empty)
    top = frame.head(limit)
    urls = top.drop_in_place(link).to_list() if link else [None] * top.height
    styles = [f"{_CELL};text-align:{'right' if kind.is_numeric() else 'left'}" for kind in top.dtypes]
    names = [name[:1].upper() + name[1:].replace("_", " ") for name in top.columns]
    head = "".join(
        f'<th style="{style};{MUTED};font-weight:600">{escape(name)}</th>'
        for name, style in zip(names, styles, strict=True)
    )
    body, lines = "", [" | ".join(top.columns)]
    for row, url in zip(top.rows(), urls, strict=True):
        lines.append(" | ".join(map(shown, row)))
        cells = [escape(shown(value)) for value in row]
        if url and url.startswith(("https://", "http://")):
            cells[0] = f'<a href="{escape(url)}" rel="noreferrer nofollow">{cells[0]}</a>'
        body += f"<tr>{''.join(f'<td style="{s}">{c}</td>' for c, s in zip(cells, styles, strict=True))}</tr>"
    block = Block(
        '<div style="overflow-x:auto"><table style="border-collapse:collapse;width:100%;table-layout:auto;'
        f'font-size:.9em"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>',
        "\n".join(lines),
    )
    return block + note(f"And {frame.height - limit:,} more.") if frame.height > limit else block


def shown(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() if abs(value) >= 1000:
            return f"{value:,.0f}"
        case float() if abs(value) >= 1:
            return f"{value:.2f}".removesuffix(".00")
        case float():
            return f"{value:.3g}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case list():
            return shown(", ".join(map(shown, value)))
    text = str(value)
    return text if len(text) <= MAX_CELL_LENGTH else text[:MAX_CELL_LENGTH] + "…"


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class Summary:
    """A notebook's results as data. `jobcache report` saves it as summary.json."""

    values: dict[str, Any]

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        text = escape(json.dumps(self.values, indent=2, ensure_ascii=False))
        folded = f'<details style="{MUTED}"><summary>Summary as JSON</summary><pre>{text}</pre></details>'
        return {SUMMARY_TYPE: self.values, "text/html": folded}


def summary(values: Mapping[str, Any]) -> Summary:
    return Summary(json.loads(json.dumps(dict(values), default=_plain)))


def _plain(value: Any) -> Any:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.item() if hasattr(value, "item") else str(value)
