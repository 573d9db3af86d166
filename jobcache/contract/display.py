"""Tables for Jupyter. Every cell is escaped and cut short, as it may hold an ad's text."""

from collections.abc import Iterable, Sequence
from html import escape

MAX_CELL_LENGTH = 300


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A captioned table for `_repr_html_`."""

    def row(tag: str, cells: Sequence[object]) -> str:
        inner = "".join(f'<{tag} style="text-align:left">{_shown(cell)}</{tag}>' for cell in cells)
        return f"<tr>{inner}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    # The classes keep MathJax from reading "$50k to $60k" as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_shown(caption)}</b></p>'
        f"<table><thead>{row('th', header)}</thead><tbody>{body}</tbody></table></div>"
    )


def _shown(value: object) -> str:
    text = "" if value is None else str(value)
    return escape(text if len(text) <= MAX_CELL_LENGTH else text[:MAX_CELL_LENGTH] + "…")
