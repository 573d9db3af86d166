"""The options with which a scheduled command carries on where it stopped."""

from collections.abc import Callable
from pathlib import Path

import click


def after_options[F: Callable[..., None]](command: F) -> F:
    """Add --after and --cursor-file."""
    in_file = click.option(
        "--cursor-file",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Read the cursor from this file if it exists, and keep the next one there once all is written.",
    )
    return click.option("--after", metavar="CURSOR", help="Only what changed after this cursor.")(
        in_file(command)
    )


def saved_cursor(after: str | None, file: Path | None) -> str | None:
    """The cursor to start from. The file's comes first, so --after only says where to begin."""
    return file.read_text(encoding="utf-8-sig", errors="replace") if file and file.exists() else after


def save_cursor(cursor: int, file: Path | None) -> None:
    """Keep the cursor for the next run, if there is a file for it."""
    from jobcache.common.files import atomic_write

    if file:
        with atomic_write(file) as opened:
            opened.write(b"%d\n" % cursor)
