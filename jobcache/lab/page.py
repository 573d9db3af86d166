"""The blocks that a report is made of. They look the same in Jupyter, and all text stays text."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

from jobcache.common.blocks import MUTED, Block, heading, note, paragraph, prose, shown, table
from jobcache.lab.notebooks import SUMMARY_TYPE

__all__ = [
    "MUTED", "Block", "Summary", "advice", "counted", "heading", "note", "paragraph", "percent", "section",
    "shown", "summary", "table", "tiles", "verdict",
]  # fmt: skip

type Level = Literal["good", "warn", "bad", "plain", "none"]

BLUE, GREEN, AMBER, RED, GREY = "#2f6bb3", "#2e8b68", "#d99a2b", "#c8503f", "#8b95a1"
_COLOURS = {"good": GREEN, "warn": AMBER, "bad": RED, "plain": BLUE, "none": GREY}


def section(title: str, *parts: Block | None) -> Block | None:
    """Some parts of a report under one heading, or nothing if they are all empty."""
    filled = [part for part in parts if part]
    return sum(filled, Block(f"<h2>{escape(title)}</h2>", title)) if filled else None


def verdict(text: str, level: Level = "none", details: Iterable[str | Block] = ()) -> Block:
    """A report's answer in a coloured box, above a list of its details."""
    lines = [Block(prose(line), line) if isinstance(line, str) else line for line in details]
    items = "".join(f"<li>{line.html}</li>" for line in lines)
    colour = _COLOURS[level]
    return Block(
        f'<div style="border-left:5px solid {colour};background:{colour}18;padding:14px 18px;'
        f'border-radius:6px;margin:10px 0"><div style="font-size:1.25em;font-weight:600">{escape(text)}</div>'
        + (f'<ul style="margin:8px 0 0;padding-left:20px">{items}</ul>' if items else "")
        + "</div>",
        "\n- ".join([text, *(line.text for line in lines)]),
    )


def advice(text: str, command: str) -> Block:
    """A sentence, and under it a command that one click selects."""
    style = "display:block;margin:2px 0 8px;user-select:all;overflow-wrap:anywhere;background:none"
    return Block(f'{prose(text)}<code style="{style}">{escape(command)}</code>', f"{text}\n  {command}")


def tiles(figures: Mapping[str, object]) -> Block:
    """A row of large figures, each above its label."""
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


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 ad" or "1,200 ads"."""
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
    """End a notebook with this. Its `verdict` is printed, and `healthy` sets the exit code."""
    return Summary(json.loads(json.dumps(dict(values), default=_plain)))


def _plain(value: Any) -> Any:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.item() if hasattr(value, "item") else str(value)
