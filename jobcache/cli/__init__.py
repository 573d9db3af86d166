"""The `jobcache` command. Each subcommand is the module of its name, loaded when it is called."""

import codecs
import io
import json
import sys
from importlib import import_module
from typing import Any

import click

COMMANDS = (
    "demo", "collect", "sources", "scrape", "export", "backup", "annotate", "group", "simulate", "report",
    "serve", "admin", "device", "workspace", "mcp", "desktop", "changes", "search", "alerts", "import",
    "reread",
)  # fmt: skip

store_option = click.option(
    "--store",
    envvar="JOBCACHE_STORE",
    show_envvar=True,
    default="jobs.db",
    show_default=True,
    metavar="PATH_OR_URL",
    help="A SQLite file, or a postgresql:// or cockroachdb:// URL.",
)


def _escaped(error: UnicodeError) -> tuple[str, int]:
    """Spell what a console can't show as JSON does, so that JSON output stays valid too."""
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


class Commands(click.Group):
    """Loads a subcommand only when it is called, and shows expected errors without a traceback."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        codecs.register_error("jobcache-escape", _escaped)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="jobcache-escape")
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"jobcache.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # click suggests only the commands that are loaded
            raise click.NoSuchCommand(args[0], possibilities=COMMANDS, ctx=ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.Exit, click.ClickException, BrokenPipeError:
            raise
        except Exception as error:
            from jobcache.contract import JobcacheError  # only now, so that --help stays quick

            if isinstance(error, JobcacheError | OSError):
                raise click.ClickException(str(error)) from error
            raise


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="jobcache")
def main() -> None:
    """Keep a shared, fresh, trustworthy set of job ads."""
