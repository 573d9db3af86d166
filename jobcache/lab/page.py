"""The blocks that a report is made of. They look the same in Jupyter, and all text stays text."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

from jobcache.common.blocks import MUTED, Block, heading, note, paragraph, prose, shown, table

__all__ = [
    "MUTED", "Block", "Summary", "counted", "heading", "note", "paragraph", "percent", "shown", "summary",
    "table", "tiles", "verdict",
]  # fmt: skip

type Level = Literal["good", "warn", "bad", "plain", "none"]

SUMMARY_TYPE = "application/vnd.jobcache.summary+json"

BLUE, GREEN, AMBER, RED, GREY = "#2f6bb3", "#2e8b68", "#d99a2b", "#c8503f", "#8b95a1"
_COLOURS = {"good": GREEN, "warn": AMBER, "bad": RED, "plain": BLUE, "none": GREY}


def verdict(text: str, level: Level = "none", details: Iterable[str] = ()) -> Block:
    lines = list(details)
    items = "".join(f"<li>{prose(line)}</li>" for line in lines)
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
