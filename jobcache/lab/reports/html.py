"""A report's page: one HTML file that can be forwarded."""

import copy
from functools import cache
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbconvert import HTMLExporter
    from nbformat import NotebookNode

# Whatever a notebook shows, the page runs no script and asks no server for anything.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'"


def standalone(name: str, body: str) -> str:
    """The whole page of the report `name`, around some HTML."""
    style = files("jobcache.lab.reports").joinpath("report.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title_of(name))} · jobcache</title>"
        f"<style>{style}</style></head>"
        f"<body><main>{body}</main></body></html>\n"
    )


def title_of(name: str) -> str:
    """A notebook's name as a heading: "job_market" gives "Job market"."""
    return name.replace("_", " ").capitalize()


def notebook_html(notebook: NotebookNode) -> str:
    """What an executed notebook shows. Its code is hidden, unless its metadata has `show_code`."""
    shown = copy.deepcopy(notebook)
    for cell in shown.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_passing(output)]
    body: str
    body, _ = exporter(bool(notebook.metadata.get("jobcache", {}).get("show_code"))).from_notebook_node(shown)
    return body


@cache
def exporter(show_code: bool) -> HTMLExporter:
    """nbconvert's exporter. Making it takes half a second, so a run asks for it while its cells execute."""
    from nbconvert import HTMLExporter
    from nbformat.v4 import new_notebook

    made = HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        exclude_input=not show_code,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    made.from_notebook_node(new_notebook())  # type: ignore[no-untyped-call]  # This compiles its templates.
    return made


def _is_passing(output: NotebookNode) -> bool:
    """Whether this is a warning, or a step of a progress bar. Both stay in the executed notebook."""
    text = output.get("text", "")
    return output.get("name") == "stderr" or ("\r" in text and "\n" not in text)
