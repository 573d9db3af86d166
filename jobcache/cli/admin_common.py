"""What the admin commands share: reaching a store or a broker, and printing rows."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from jobcache.cli import store_option

if TYPE_CHECKING:
    from jobcache.broker.admin.service import Admin

type Command = Callable[..., Any]


def target_options(function: Command) -> Command:
    """Give a command --store and --broker."""
    return store_option(
        click.option(
            "--broker",
            envvar="JOBCACHE_BROKER",
            metavar="URL",
            help="Use a running broker instead of a store, with the secret in JOBCACHE_OPERATOR_TOKEN.",
        )(function)
    )


@contextmanager
def open_admin(store: str, broker: str | None, create: bool = False) -> Iterator[Admin]:
    """The operator's calls on a broker if one is named, or on the store if that was typed instead."""
    from jobcache.broker import Broker
    from jobcache.broker.admin.service import LocalAdmin, RemoteAdmin
    from jobcache.common.client import BrokerClient
    from jobcache.kit import registry
    from jobcache.store import Store

    typed = click.get_current_context().get_parameter_source
    if not broker or typed("store") == click.core.ParameterSource.COMMANDLINE != typed("broker"):
        with Store(store, create=create) as opened:
            yield LocalAdmin(Broker(opened, registry.specs()))
    elif secret := os.environ.get("JOBCACHE_OPERATOR_TOKEN"):
        with closing(BrokerClient(broker, secret, timeout=600)) as client:
            yield RemoteAdmin(client)
    else:
        raise click.UsageError(
            "Set JOBCACHE_OPERATOR_TOKEN. `jobcache admin credential operator` issues one."
        )


def echo_listing(name: str, rows: list[dict[str, Any]], columns: list[str], as_json: bool) -> None:
    """Print a listing as a table of these columns, or whole as JSON."""
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    elif rows:
        echo_rows([columns, *([_shown(column, row[column]) for column in columns] for row in rows)])
    else:
        click.echo(f"No {name}.")


def _shown(column: str, value: Any) -> Any:
    if value is not None and (column in ("at", "since") or column.endswith("_at")):
        return f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%MZ}"
    if column in ("before", "after", "overall"):
        return f"{value:+.2f}"
    if isinstance(value, dict | list):
        return shorten(json.dumps(value), 100, placeholder=" ...")
    return "" if value is None else value


def echo_rows(rows: list[Any]) -> None:
    """Print rows in aligned columns, without control characters."""
    cells = [["".join(filter(str.isprintable, str(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
