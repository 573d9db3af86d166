"""jobcache search: find roles, or save a search for `jobcache alerts`."""

from typing import Any

import click

from jobcache.cli import store_option


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", nargs=-1)
@store_option
@click.option(
    "--filter",
    "filters",
    multiple=True,
    metavar="NAME=VALUE",
    help="Such as country_code=DE or near=Berlin. Repeat a name to allow several values.",
)
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="At most this many roles."
)
@click.option("--json", "as_json", is_flag=True, help="Print every column, as JSON Lines.")
@click.option("--save", metavar="NAME", help="Keep the search for `jobcache alerts`, and don't run it.")
@click.option("--from-now", is_flag=True, help="With --save, never report the roles that match already.")
def command(
    words: tuple[str, ...],
    store: str,
    filters: tuple[str, ...],
    limit: int,
    as_json: bool,
    save: str | None,
    from_now: bool,
) -> None:
    """Print the open roles that best match WORDS, which may hold "phrases" and -exclusions.

    The shell removes quotes, so put a phrase inside other ones: '"data engineer" -senior'.
    """
    import jobcache
    from jobcache.query.search.formats import listing

    for word in words:  # An exclusion has one dash, so a word with two is a mistyped option.
        if word.startswith("--"):
            raise click.NoSuchOption(word)
    if from_now and save is None:
        raise click.UsageError("--from-now needs --save.")
    query, wanted = " ".join(words), _parsed(filters)
    with jobcache.open(store, create=False) as cache:
        if save is not None:
            cache.searches.save(save, query, from_now=from_now, **wanted)
            click.echo(f"Saved {save!r}. `jobcache alerts` reports its new roles.")
        elif (found := cache.search(query, limit, **wanted)).is_empty():
            click.echo("No role matches.", err=True)
        else:
            click.echo(found.write_ndjson().encode() if as_json else listing(found), nl=False)


def _parsed(filters: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for given in filters:
        name, sign, value = given.partition("=")
        if not sign or name in ("query", "limit", "name", "from_now", "semantic"):
            raise click.BadParameter(f"{given!r} should look like country_code=DE.", param_hint="--filter")
        values.setdefault(name.strip(), []).append(value.strip())
    return {name: some if some[1:] else some[0] or None for name, some in values.items()}
