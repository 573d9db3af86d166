"""jobcache simulate: a fleet on a virtual clock."""

import json
from pathlib import Path

import click


@click.command()
@click.option(
    "--scenario",
    "-s",
    "scenarios",
    multiple=True,
    default=["mixed"],
    show_default=True,
    help="A name from --list, or a JSON file of settings. Repeatable.",
)
@click.option(
    "--policy",
    "-p",
    "policies",
    multiple=True,
    default=["default"],
    show_default=True,
    help="A name or a policy file. Repeatable.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="The first seed.")
@click.option("--seeds", type=click.IntRange(1), default=1, help="How many to run.")
@click.option(
    "--set", "changes", multiple=True, metavar="NAME=VALUE", help="Change the scenario, as in devices=30."
)
@click.option(
    "--cheats",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="The share of devices that cheat, as in 0.2, in place of each scenario's own.",
)
@click.option("--jobs", "-j", type=click.IntRange(1), default=1, help="Processes.")
@click.option(
    "--resume", type=click.Path(dir_okay=False, path_type=Path), help="Keep finished runs in this file."
)
@click.option("--json", "as_json", is_flag=True, help="Print each run as a line of JSON.")
@click.option("--list", "listing", is_flag=True, help="Name what there is to choose from.")
def command(
    scenarios: tuple[str, ...],
    policies: tuple[str, ...],
    seed: int,
    seeds: int,
    changes: tuple[str, ...],
    cheats: float | None,
    jobs: int,
    resume: Path | None,
    as_json: bool,
    listing: bool,
) -> None:
    """Run simulated fleets under trust policies, and print harm beside cost."""
    from jobcache.lab.simulator import SCENARIOS, Scenario
    from jobcache.lab.simulator.model.baselines import BASELINES
    from jobcache.lab.simulator.model.catalogue import BEHAVIOURS
    from jobcache.lab.simulator.model.scenarios import scenario_of
    from jobcache.lab.simulator.sweeps import as_text, summarize, sweep

    if listing:
        settings = [name for name in Scenario.model_fields if name != "mix"]
        for title, names in (
            ("Scenarios", SCENARIOS),
            ("Behaviours", BEHAVIOURS),
            ("Policies", ["default", *BASELINES]),
            ("Settings", settings),
        ):
            click.echo(click.wrap_text(f"{title}: {', '.join(names)}", subsequent_indent="  "))
        return
    if wrong := [change for change in changes if "=" not in change]:
        raise click.BadParameter(f"{wrong[0]!r} is not NAME=VALUE", param_hint="--set")
    changed = {name.strip(): value for name, _, value in (change.partition("=") for change in changes)}
    worlds = [scenario_of(name).but(**changed) for name in dict.fromkeys(scenarios)]
    if cheats is not None:
        worlds = [world.with_cheats(cheats) for world in worlds]
    runs = sweep(policies, worlds, range(seed, seed + seeds), jobs=jobs, resume=resume)
    if as_json:
        click.echo("\n".join(map(json.dumps, runs.iter_rows(named=True))))
    else:
        click.echo(f"Simulated fleets; {f'seed {seed}' if seeds == 1 else f'means of {seeds} seeds'}.")
        click.echo(as_text(summarize(runs)))
