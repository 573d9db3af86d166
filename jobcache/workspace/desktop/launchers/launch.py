"""Install the wheel beside this file into an environment of its own, once, and open the workspace."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
MANIFEST = HERE / "workspace.json"
ENVIRONMENT = HERE / ".environment"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALLED = ENVIRONMENT / "installed"


def install() -> None:
    """Check the bundled wheel against the manifest, and install it in a new environment."""
    (wheel,) = HERE.glob("jobcache-*.whl")
    expected = json.loads(MANIFEST.read_bytes())["manifest"]["wheel_sha256"]
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != expected:
        sys.exit("This download is damaged or was altered. Download the app again from the workspace.")
    print("Installing the app. This takes a few minutes, the first time only.", flush=True)
    uv = shutil.which("uv")
    run(sys.executable, "-m", "venv", "--clear", *(["--without-pip"] if uv else []), ENVIRONMENT)
    run(
        *([uv, "pip", "install", "--python", PYTHON] if uv else [PYTHON, "-m", "pip", "install"]),
        f"{wheel}[desktop]",
    )
    INSTALLED.touch()


def run(*command: object) -> None:
    """Run one step of the installation, and exit if it fails."""
    if subprocess.call([str(word) for word in command]):
        sys.exit("The app could not be installed. README.txt lists what it needs.")


if __name__ == "__main__":
    if sys.version_info < (3, 14):  # noqa: UP036 (this file runs on whichever Python the user has)
        sys.exit("Install Python 3.14 or later from https://www.python.org/downloads/, then open this again.")
    if not INSTALLED.exists():
        install()
    sys.exit(subprocess.call([PYTHON, "-m", "jobcache", "desktop", MANIFEST]))
