"""jobcache device: lend this machine to a fleet."""

import logging
import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from jobcache.device.enrolled.home import DeviceHome


@click.group("device")
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="JOBCACHE_DEVICE_HOME",
    show_envvar=True,
    help="The device's folder.  [default: in your data folder]",
)
@click.pass_context
def command(context: click.Context, home: Path | None) -> None:
    """Lend this machine's spare capacity to a fleet, within your limits."""
    from jobcache.device.enrolled.home import DeviceHome

    context.obj = DeviceHome(home)


@command.command()
@click.argument("manifest", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--key", help="Accept only a manifest that is signed with this public key.")
@click.pass_obj
def enroll(home: DeviceHome, manifest: Path, key: str | None) -> None:
    """Join the fleet that issued MANIFEST."""
    identity = home.enroll(manifest, key)
    click.echo(f"Enrolled with {identity.broker_url} as {identity.credential.id}.")
    click.echo(identity.contribution_policy)
    click.echo("Start with: jobcache device run")


@command.command()
@click.option("--until-idle", is_flag=True, help="Exit when there is nothing more to do for now.")
@click.pass_obj
def run(home: DeviceHome, until_idle: bool) -> None:
    """Work at low priority until Ctrl-C. Nothing runs afterwards."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("jobcache").setLevel(logging.INFO)
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGBREAK"):  # the second is Windows' own
            signal.signal(number, lambda *_: home.stop())
    if broker_url := home.status().broker_url:
        click.echo(f"Working for {broker_url}. Ctrl-C stops it.")
    with suppress(KeyboardInterrupt):
        home.run(until_idle)
    click.echo("Stopped.")


@command.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def status(home: DeviceHome, as_json: bool) -> None:
    """Show what the device is doing, and what it has used today."""
    now, limits = home.status(), home.limits
    if as_json:
        click.echo(now.model_dump_json(indent=2))
        return
    lines = {
        "State": now.state + (f": {now.reason}" if now.reason else ""),
        "Device": now.device_id and f"{now.device_id} at {now.broker_url}",
        "Reading": ", ".join(now.hosts),
        "Today": f"{now.usage.tasks:,} tasks, "
        f"{now.usage.requests:,} of {limits.requests_per_day:,} requests, "
        f"{now.usage.bytes / 1e6:,.1f} of {limits.megabytes_per_day:,} MB",
        "Queued": now.queued and f"{now.queued} submissions",
        "No sensor": ", ".join(now.missing_sensors),
        "Notices": " ".join(now.notices),
        "Recent": f"\n{'':11}".join(now.recent[:5]),
    }
    for label, text in lines.items():
        if text:
            click.echo(f"{label:11}{text}")


@command.command()
@click.pass_obj
def pause(home: DeviceHome) -> None:
    """Hand back the current work and take no more. It costs no trust."""
    home.pause()
    click.echo("Paused.")


@command.command()
@click.pass_obj
def resume(home: DeviceHome) -> None:
    """End a pause."""
    home.resume()
    click.echo("Resumed.")


def _names(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    return " ".join(given).replace(",", " ").replace(";", " ").lower().split() if given else None


@command.command()
@click.option("--requests-per-day", type=int, help="Requests to job sites.")
@click.option("--megabytes-per-day", type=int, help="Data from job sites, and evidence.")
@click.option("--cpu-percent", type=int, help="Share of one core.")
@click.option("--concurrency", type=int, help="Leases at once.")
@click.option("--batch", type=int, help="Tasks in a lease.")
@click.option("--task-classes", multiple=True, callback=_names, help="Such as discover,observe.")
@click.option("--allow", multiple=True, callback=_names, help="Read only these hosts. '' clears the list.")
@click.option("--deny", multiple=True, callback=_names, help="Never read these hosts. '' clears the list.")
@click.option("--on-battery/--not-on-battery", default=None, help="Work on battery too.")
@click.option("--on-metered/--not-on-metered", default=None, help="Work on a metered network too.")
@click.option("--max-celsius", type=int, help="Stop at this temperature.")
@click.pass_obj
def limits(home: DeviceHome, /, **options: Any) -> None:
    """Show the limits, or change them. A running device obeys at once."""
    changes = {name: value for name, value in options.items() if value is not None}
    current = home.set_limits(**changes) if changes else home.limits
    for name, value in current.model_dump(exclude={"format"}).items():
        shown = (", ".join(value) or "(none)") if isinstance(value, tuple) else str(value).lower()
        click.echo(f"{name.replace('_', '-'):20}{shown}")
