"""Simulated fleets, for choosing trust settings on evidence."""

from jobcache.lab.simulator.running import simulate

__all__ = ["simulate"]
