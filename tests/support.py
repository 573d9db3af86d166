"""What every test may need from the machine."""

import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def missing(why):
    """Skip for want of a server or a tool. CI installs them all, so there it is a failure."""
    if os.environ.get("JOBCACHE_NO_SKIPS"):
        pytest.fail(why)
    pytest.skip(why)


def free_port():
    """Below the ports that outgoing connections get, so that none takes it while its server restarts."""
    while True:
        with socket.socket() as listener, suppress(OSError):
            listener.bind(("127.0.0.1", secrets.choice(range(20_000, 32_000))))
            return listener.getsockname()[1]
