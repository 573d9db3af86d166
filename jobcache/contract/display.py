"""Tables for Jupyter. Every cell is escaped and cut short, as it may hold an ad's text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from jobcache.contract.attachments import EvidenceRef
from jobcache.contract.cells import ValueCell
from jobcache.contract.fields import FIELDS

if TYPE_CHECKING:
    from jobcache.contract.observation import Observation

MAX_CELL_LENGTH = 300


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        inner = "".join(f'<{tag} style="text-align:left">{_shown(cell)}</{tag}>' for cell in cells)
        return f"<tr>{inner}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    # The classes keep MathJax from reading "$50k to $60k" as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_shown(caption)}</b></p>'
        f"<table><thead>{row('th', header)}</thead><tbody>{body}</tbody></table></div>"
    )


def observation_html(observation: Observation) -> str:
    """Each field beside its evidence, then the missing fields and the errors."""
    evidence = {ref.id: _cited(ref) for ref in observation.evidence_refs}
    rows: list[Sequence[object]] = []
    for name in FIELDS:
        if field := observation.fields.get(name):
            cell = field.cell
            shown = cell.value if isinstance(cell, ValueCell) else cell.reason
            cited = "; ".join(evidence[ref_id] for ref_id in field.evidence_ref_ids or ())
            rows.append((name, cell.kind, shown, cited))
    if missing := [name for name in FIELDS if name not in observation.fields]:
        rows.append(("(missing)", "", ", ".join(missing), ""))
    rows += [("(error)", error.code, error.message, error.field) for error in observation.errors]
    adapter = f"{observation.adapter_id} {observation.adapter_version}"
    caption = f"{observation.status}: {observation.url} ({adapter})"
    return html_table(caption, ("field", "cell", "value", "evidence"), rows)


def _cited(ref: EvidenceRef) -> str:
    parts = (ref.method or ref.kind, ref.locator or ref.url, ref.quote and f"“{ref.quote}”")
    return " ".join(part for part in parts if part)


def _shown(value: object) -> str:
    text = "" if value is None else str(value)
    return escape(text if len(text) <= MAX_CELL_LENGTH else text[:MAX_CELL_LENGTH] + "…")
