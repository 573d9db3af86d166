"""Write the reference pages from the docstrings and from each command's --help: python docs/generate.py"""

import inspect
import pkgutil
import re
from annotationlib import Format
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import click

import jobcache
from jobcache import kit
from jobcache.cli import main

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/generate.py. Edit the docstrings, and run `make docs`. -->"

# Each section's title, and the names under it as users import them.
SECTIONS = {
    "Functions": [f"jobcache.{name}" for name in jobcache.__all__ if name.islower()],
    "A store": [
        "jobcache.Cache", "jobcache.api.sources.SourceList", "jobcache.query.search.saved.SavedSearches",
        "jobcache.api.operator.Operator",
    ],
    "A workspace": ["jobcache.workspace.Workspace"],
    "Writing adapters": [*(f"jobcache.kit.{name}" for name in kit.__all__), "jobcache.Workbench"],
    "Reading values": [
        f"jobcache.kit.{name}"
        for name in (
            "prose.read_prose", "salary.parse_salary", "place.parse_place", "place.geocode",
            "dates.parse_date", "dates.relative_date", "terms.employment_types", "terms.remote_mode",
            "terms.workload", "language.detect_language", "text.html_to_text", "text.sanitize_html",
        )
    ],
    "Simulating fleets": [
        f"jobcache.lab.simulator.{name}"
        for name in ("Scenario", "Behaviour", "Scheme", "sweeps.grid", "sweeps.sweep", "tuning.choose")
    ],
    "Reports": [f"jobcache.lab.{name}" for name in ("market.Market", "reports.NotebookRun", "page.summary")],
}  # fmt: skip


def python_page() -> Iterator[str]:
    yield "# Python reference"
    yield NOTICE
    for title, paths in SECTIONS.items():
        yield f"## {title}"
        for path in paths:
            thing = pkgutil.resolve_name(path)
            if callable(thing):
                yield f"### `{path}`"
            if inspect.isclass(thing):
                yield _prose(thing)
                yield "\n".join(_members(thing))
            elif callable(thing):
                yield f"`{path.rpartition('.')[2]}{_signature(thing)}`"
                yield _prose(thing)


def _members(kind: type) -> Iterator[str]:
    """A list item for each public method and property that has a docstring."""
    for name, member in vars(kind).items():
        function = getattr(member, "__func__", member)
        is_property = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_property or inspect.isfunction(function)) and function.__doc__:
            called = name if is_property else name + _signature(function)
            yield f"- `{called}`: {' '.join(_prose(function).split())}"


def _signature(function: object) -> str:
    """The parameters and their defaults. Editors show the types."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    # A default that is an object or a whole table tells the reader nothing.
    return re.sub(r"<[^<>]*>|\{.{80,}\}", "…", str(inspect.Signature(bare)))


def _prose(thing: object) -> str:
    return inspect.cleandoc(thing.__doc__ or "")


def commands_page() -> Iterator[str]:
    yield "# Command reference"
    yield NOTICE
    yield from _commands(
        click.Context(main, info_name="jobcache", terminal_width=110, **main.context_settings)
    )


def _commands(context: click.Context) -> Iterator[str]:
    yield f"{'###' if context.command_path.count(' ') > 1 else '##'} {context.command_path}"
    yield f"```text\n{context.get_help()}\n```"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield from _commands(click.Context(group.get_command(context, name), context, name))


def pages() -> dict[Path, str]:
    """The text that each generated page should have."""
    parts = {"python.md": python_page(), "commands.md": commands_page()}
    return {FOLDER / name: "\n\n".join(filter(None, page)) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
