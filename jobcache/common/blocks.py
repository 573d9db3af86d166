"""Blocks of text and tables that show as HTML in Jupyter and as plain text in a terminal.

Whatever they are given stays text, since it may come from an ad.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from html import escape

import polars as pl

MAX_CELL_LENGTH = 200
# Muted text takes the colour of the text around it, so that it can be read in a dark theme too.
MUTED = "color:color-mix(in srgb,currentColor 72%,transparent)"
_CELL = "padding:6px 22px 6px 0;border-bottom:1px solid #8b95a133;vertical-align:top"


@dataclass(frozen=True, repr=False)
class Block:
    """A piece of output, as HTML for notebooks and as text for terminals. `+` joins two."""

    html: str
    text: str

    def __add__(self, other: Block) -> Block:
        return Block(self.html + other.html, f"{self.text}\n{other.text}")

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # The classes keep MathJax from reading "$50k to $60k" as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.html}</div>'


def prose(text: str) -> str:
    """Escape a text as HTML, and set what stands in backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def heading(text: str) -> Block:
    return Block(f"<h3>{escape(text)}</h3>", text)


def paragraph(text: str) -> Block:
    return Block(f"<p>{prose(text)}</p>", text)


def note(text: str) -> Block:
    """A paragraph in small, muted type."""
    return Block(f'<p style="{MUTED};font-size:.9em">{prose(text)}</p>', text)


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
        cells[0] = linked(row[0], url)
        body += f"<tr>{''.join(f'<td style="{s}">{c}</td>' for c, s in zip(cells, styles, strict=True))}</tr>"
    block = Block(
        '<div style="overflow-x:auto"><table style="border-collapse:collapse;width:100%;table-layout:auto;'
        f'font-size:.9em"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>',
        "\n".join(lines),
    )
    return block + note(f"And {frame.height - limit:,} more.") if frame.height > limit else block


def linked(value: object, url: str | None) -> str:
    """The HTML of a value, as a link if the URL is a web address."""
    text = escape(shown(value))
    is_web = url and url.startswith(("https://", "http://"))
    return f'<a href="{escape(url or "")}" rel="noreferrer nofollow">{text}</a>' if is_web else text


def shown(value: object) -> str:
    """A value as a table's cell shows it. None is blank."""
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
