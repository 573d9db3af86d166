"""Simulated fleets, for choosing trust settings on evidence.

A run has three parts, each with a random stream of its own, so that every policy meets the same events. The
world edits ads, and knows how far the served cells are from them. The fleet's devices come, go, slip and
cheat. The scheme sees only what a broker would see, and decides what to serve; the default one calls the
broker's own rules. These are in `model`, where an engine joins them on a clock of whole hours.

`simulate` runs one fleet, and `sweeps` runs many. `tuning` picks a policy from them, `attacks` searches for
the cheat that harms a policy most, and `replay` tries a policy on recorded votes. Subclass
`Behaviour` for a new kind of device, and `Scheme` for a new policy.
"""

from jobcache.lab.simulator.model.behaviours import Behaviour, Visit
from jobcache.lab.simulator.model.results import Result
from jobcache.lab.simulator.model.scenarios import SCENARIOS, Scenario
from jobcache.lab.simulator.model.schemes import Scheme, Task
from jobcache.lab.simulator.running import simulate

__all__ = ["SCENARIOS", "Behaviour", "Result", "Scenario", "Scheme", "Task", "Visit", "simulate"]
