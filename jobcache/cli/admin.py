"""jobcache admin: the operator's controls, on a store or on a running broker."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from jobcache.cli import store_option
from jobcache.cli.admin_common import Command, echo_listing, echo_rows, open_admin, target_options

# Each listing, what it shows, and its columns in a terminal. `--json` has them all.
LISTINGS = {
    "sources": (
        "List the sources, and how each last fared.",
        "url adapter_id found read_at paused error_code",
    ),
    "devices": ("List the devices.", "device_id label cohort vouched app_version seen_at revoked_why"),
    "queue": ("Count the tasks of each kind.", "kind scheduled due awaiting_a_check failing"),
    "switches": ("List what is paused.", "kind target since reason"),
    "versions": ("List the adapters' versions.", "family version status won lost"),
    "actions": (
        "List the latest actions, with the ids to undo them by.",
        "action_id at kind subject reason undone_at",
    ),
    "settings": ("List the settings, trust policy and grouping in force.", "of setting value"),
    "credentials": (
        "List the credentials that aren't devices'.",
        "credential_id kind label issued_at revoked_at",
    ),
}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group("admin")
def command() -> None:
    """Control sources, devices and trust.

    A change needs --reason, which is recorded, and prints how to undo it. --preview changes nothing.
    """


def _order(name: str | None = None) -> Callable[[Command], click.Command]:
    """Make a command of a function that returns an order."""

    def make(function: Command) -> click.Command:
        @command.command(name)
        @click.option("--reason", help="Why. It is recorded.")
        @click.option("--preview", is_flag=True, help="Show what would happen, and change nothing.")
        @target_options
        @wraps(function)
        def run(store: str, broker: str | None, reason: str | None, preview: bool, **arguments: Any) -> None:
            order = function(**arguments)
            with open_admin(store, broker) as admin:
                outcome = admin.order(None if preview else reason, **order)
            echo_rows(list(outcome.effect.items()))
            if outcome.action_id:
                click.echo(f"Done. To undo: jobcache admin undo {outcome.action_id} --reason WHY")
            elif reason is None and not preview:
                raise click.UsageError("That was a preview, and nothing changed. Add --reason to do it.")
            else:
                click.echo("A preview: nothing changed." if preview else "Done.")

        return run

    return make


def _add_listing(name: Any, summary: str, columns: list[str]) -> None:
    @command.command(name, help=summary)
    @click.option("--json", "as_json", is_flag=True, help="Print every column, as JSON.")
    @target_options
    def listing(store: str, broker: str | None, as_json: bool) -> None:
        with open_admin(store, broker) as admin:
            echo_listing(name, admin.listing(name), columns, as_json)


def _add_switch(order: str, summary: str) -> None:
    @click.argument("source", required=False)
    @click.option("--adapter", metavar="ID[@VERSION]", help="An adapter, or one version of it.")
    @click.option("--task-class", metavar="CLASS", help="discover, observe, embed, annotate or match.")
    @click.option("--everything", is_flag=True, help="All work.")
    def switch(**targets: Any) -> dict[str, Any]:
        named = {kind: target for kind, target in targets.items() if target}
        if len(named) != 1:
            raise click.UsageError("Name one of: a source, --adapter, --task-class, --everything.")
        ((kind, target),) = named.items()
        # Reports show a source without its scheme.
        if kind == "source" and "." in target and "://" not in target:
            target = f"https://{target}"
        return {"order": order, "kind": kind, "target": "" if target is True else target}

    _order(order)(switch).help = summary


def _add_standing(order: str, summary: str) -> None:
    _order(order)(click.argument("device")(lambda device: {"order": order, "device": device})).help = summary


for _name, (_summary, _columns) in LISTINGS.items():
    _add_listing(_name, _summary, _columns.split())
_add_switch("pause", "Stop a source, an adapter, a task class or everything.")
_add_switch("resume", "End a pause.")
_add_standing("vouch", "Admit this device's lone vote.")
_add_standing("unvouch", "Check this device like any other.")
_add_standing("revoke", "Refuse a device, or its invitation, from now on. Its votes stand.")
_add_standing("reinstate", "Let a revoked device work again, with a clean record.")


@command.command()
@click.argument("device")
@click.option("--json", "as_json", is_flag=True, help="Print every column, as JSON.")
@target_options
def trace(device: str, as_json: bool, store: str, broker: str | None) -> None:
    """List each step of a device's scores, with the vote that caused it."""
    columns = ["at", "scope", "trait", "before", "after", "overall", "cause", "vote_id"]
    with open_admin(store, broker) as admin:
        echo_listing("steps", admin.trace(device), columns, as_json)


@command.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--freshness-hours", type=float, help="The longest wait between readings.")
@target_options
def add(sources: tuple[str, ...], freshness_hours: float | None, store: str, broker: str | None) -> None:
    """Have the fleet read these sources: URLs, or text or CSV files of them."""
    from jobcache.api.collecting import urls_of

    urls = urls_of(sources)
    with open_admin(store, broker, create=True) as admin:
        outcome = admin.add(urls, None if freshness_hours is None else freshness_hours * 3600)
    echo_rows(list(outcome.effect.items()))


@_order()
@click.option("--device", help="A device's id.")
@click.option("--cohort", help="A cohort's tag.")
@click.option("--adapter", metavar="ID[@VERSION]", help="An adapter, or one version of it.")
@click.option("--since", metavar="TIME", help="An ISO 8601 date or time, in UTC unless it has an offset.")
@click.option("--until", metavar="TIME", help="Likewise. A bare date includes that whole day.")
def rollback(**selection: str | None) -> dict[str, Any]:
    """Leave out the votes that match all options given, and recompute the cells."""
    return {"order": "rollback", **selection}


@_order()
@click.argument("file", type=_FILE)
@click.option("--over-budget", is_flag=True, help="Load it even if it failed the study that tuned it.")
def policy(file: Path, over_budget: bool) -> dict[str, Any]:
    """Load a trust policy, such as the tuning notebook writes."""
    from jobcache.trust import Policy

    settings = Policy.load(file).model_dump(mode="json")
    return {"order": "policy", "policy": settings, "over_budget": over_budget}


@_order()
@click.option(
    "--grouping", type=_FILE, help="Regroup by these settings, such as the grouping notebook writes."
)
@click.option("--skills", type=_FILE, help="Annotate again with your own skills, one on each row.")
@click.option("--pack", type=click.Choice(["multilingual", "english", "none"]), help="Embed ads with it.")
@click.option("--extract/--no-extract", default=None, help="Ask language models what parsers left unknown.")
def enrich(grouping: Path | None, skills: Path | None, **wanted: Any) -> dict[str, Any]:
    """Choose how devices group and enrich the stored ads. What is left out stays as it is."""
    from jobcache.contract.enrichment import Grouping

    if skills:
        from jobcache.tabular.annotating import read_skills

        wanted["skills"] = read_skills(skills)
    return {"order": "enrich", "grouping": Grouping.load(grouping) if grouping else None, **wanted}


@_order()
@click.argument("ad_id")
@click.option("--into", metavar="ROLE_ID", help="Put it in this role instead.")
def split(ad_id: str, into: str | None) -> dict[str, Any]:
    """Give an ad a role of its own, and keep it there."""
    return {"order": "regroup", "ad_id": ad_id, "role_id": into}


@_order()
@click.argument("role_id")
def synthesize(role_id: str) -> dict[str, Any]:
    """Fill the blanks of a role's ads with the values that most of them hold."""
    return {"order": "synthesize", "role_id": role_id}


@_order()
@click.argument("name")
@click.argument("of", required=False)
def alias(name: str, of: str | None) -> dict[str, Any]:
    """Make the employer NAME stand for OF or, without OF, for itself again."""
    return {"order": "alias", "name": name, "of": of}


@_order("set")
@click.argument("settings", nargs=-1, required=True, metavar="NAME=VALUE...")
def configure(settings: tuple[str, ...]) -> dict[str, Any]:
    """Change the broker's settings. A value is JSON, or else text."""
    pairs = (setting.partition("=") for setting in settings)
    return {
        "order": "configure",
        "settings": {name.replace("-", "_"): _value(text) for name, _, text in pairs},
    }


@_order()
@click.argument("adapter", metavar="ID@VERSION")
@click.argument("status", type=click.Choice(["probation", "promoted", "barred"]))
def version(adapter: str, status: str) -> dict[str, Any]:
    """Try out, promote or bar an adapter's version. Promoting it outdates older ones."""
    name, _, number = adapter.partition("@")
    if not number:
        raise click.UsageError(f"Name the version too, such as {name}@2.")
    return {"order": "version", "adapter": name, "version": number, "status": status}


@_order()
@click.argument("adapter")
def replay(adapter: str) -> dict[str, Any]:
    """Rerun an adapter's new version on stored evidence, and refetch the ads that have none."""
    return {"order": "replay", "adapter": adapter}


@_order()
@click.argument("action_id")
def undo(action_id: str) -> dict[str, Any]:
    """Reverse an action."""
    return {"order": "undo", "action_id": action_id}


@command.command()
@click.option("--url", envvar="JOBCACHE_PUBLIC_URL", help="Where the device reaches the broker.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), default="manifest.json", show_default=True
)
@click.option("--label", default="", help="A name to know the device by.")
@click.option("--cohort", help="Join this cohort: devices of one owner share one vote.")
@click.option("--vouched", is_flag=True, help="Admit its lone vote: for a machine of your own.")
@click.option("--minutes", default=60.0, show_default=True, help="How long the invitation lasts.")
@target_options
def invite(url: str | None, out: Path, store: str, broker: str | None, **terms: Any) -> None:
    """Write a signed manifest that enrolls one device."""
    from jobcache.common.files import save

    with open_admin(store, broker) as admin:
        invitation = admin.invite(url, **terms)
    save(out, invitation.manifest)
    click.echo(f"Invited {invitation.device_id} into {invitation.cohort}. Give it {out}, and run there:")
    click.echo(f"jobcache device enroll {out.name} --key={invitation.manifest.public_key}")


@command.command()
@click.argument("kind", type=click.Choice(["operator", "gateway", "monitor"]))
@click.option("--label", default="", help="A name to know it by.")
@target_options
def credential(kind: Any, label: str, store: str, broker: str | None) -> None:
    """Issue a credential, and print its secret this once."""
    with open_admin(store, broker) as admin:
        click.echo(admin.issue(kind, label).secret)


@command.command()
@click.argument("credential_id")
@target_options
def withdraw(credential_id: str, store: str, broker: str | None) -> None:
    """Revoke an operator's, gateway's or monitor's credential for good."""
    with open_admin(store, broker) as admin:
        admin.withdraw(credential_id)
    click.echo("Done.")


@command.command()
@click.argument("target")
@store_option
def copy(target: str, store: str) -> None:
    """Copy the whole store into TARGET, an empty database."""
    from jobcache.store import Store
    from jobcache.store.copying import copy_store

    with Store(store, create=False) as source, Store(target) as empty:
        counts = copy_store(source, empty)
        echo_rows([(table, f"{count:,}") for table, count in counts.items() if count])
        click.echo(f"Copied {source.name} into {empty.name}.")


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
