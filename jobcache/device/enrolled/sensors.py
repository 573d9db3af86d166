"""What the machine says about its power, heat and network. None means that it has no such sensor."""

import subprocess
import sys
from typing import NamedTuple

import psutil

_WINDOWS_COST = (
    "[Windows.Networking.Connectivity.NetworkInformation,Windows,ContentType=WindowsRuntime]"
    "::GetInternetConnectionProfile().GetConnectionCost().NetworkCostType"
)
_NETWORK_MANAGER = "org.freedesktop.NetworkManager"
# For each platform: the command that asks, and what its answers mean.
_METERED = {
    "linux": (
        ("busctl", "get-property", _NETWORK_MANAGER, "/org/freedesktop/NetworkManager",
         _NETWORK_MANAGER, "Metered"),
        {"u 1": True, "u 2": False, "u 3": True, "u 4": False},  # 3 and 4 are its guesses
    ),
    "win32": (
        ("powershell", "-NoProfile", "-NonInteractive", "-Command", _WINDOWS_COST),
        {"Unrestricted": False, "Fixed": True, "Variable": True},
    ),
}  # fmt: skip


class Conditions(NamedTuple):
    """What the machine's sensors read. None means that it has no such sensor."""

    on_battery: bool | None = None
    celsius: float | None = None
    metered: bool | None = None


def read_sensors(network: bool = True) -> Conditions:
    """Asking about the network starts a program, so leave that out where it decides nothing."""
    return Conditions(_on_battery(), _celsius(), _metered() if network else None)


def _on_battery() -> bool | None:
    try:
        battery = psutil.sensors_battery()
    except OSError, AttributeError:
        return None
    return None if battery is None or battery.power_plugged is None else not battery.power_plugged


def _celsius() -> float | None:
    try:
        chips = psutil.sensors_temperatures()
    except OSError, AttributeError:  # it exists only on Linux and FreeBSD
        return None
    # An unconnected probe reads 127 or 255.
    return max(
        (probe.current for chip in chips.values() for probe in chip if probe.current < 120), default=None
    )


def _metered() -> bool | None:
    if sys.platform not in _METERED:
        return None
    command, meanings = _METERED[sys.platform]
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        answer = subprocess.run(command, capture_output=True, timeout=5, creationflags=hidden).stdout
    except OSError, subprocess.TimeoutExpired:
        return None
    return meanings.get(answer.decode(errors="replace").strip())
