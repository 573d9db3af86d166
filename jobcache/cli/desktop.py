"""jobcache desktop: a workspace in a window of its own, with a device that works while it is open."""

from pathlib import Path

import click


@click.command("desktop")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="JOBCACHE_DESKTOP_HOME",
    show_envvar=True,
    help="The app's folder.  [default: in your data folder]",
)
def command(file: Path | None, home: Path | None) -> None:
    """Open a workspace as a desktop app, which lends spare capacity while it is open.

    FILE is the zip from "Download desktop app", or its workspace.json. It is needed only the first time.
    """
    import platformdirs

    from jobcache.device.enrolled.home import DeviceHome
    from jobcache.workspace.desktop.app import Desktop
    from jobcache.workspace.desktop.window import open_window

    desktop = Desktop(home or platformdirs.user_data_path("jobcache", False) / "desktop", DeviceHome)
    if file:
        desktop.bind(file)
    open_window(desktop)
