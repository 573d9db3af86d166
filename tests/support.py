"""What every test may need from the machine."""

import os
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def missing(why):
    """Skip for want of a server or a tool. CI installs them all, so there it is a failure."""
    if os.environ.get("JOBCACHE_NO_SKIPS"):
        pytest.fail(why)
    pytest.skip(why)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
