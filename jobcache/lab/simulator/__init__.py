"""Simulated fleets, for choosing trust settings on evidence.

`simulate` runs one. `sweeps` runs many, `tuning` picks a policy from them, and `replay` tries a policy on
recorded votes. Subclass `Behaviour` for a new kind of device, and `Scheme` for a new policy.
"""

from jobcache.lab.simulator.model.behaviours import Behaviour, Visit
from jobcache.lab.simulator.model.results import Result
from jobcache.lab.simulator.model.scenarios import SCENARIOS, Scenario
from jobcache.lab.simulator.model.schemes import Scheme, Task
from jobcache.lab.simulator.running import simulate

__all__ = ["SCENARIOS", "Behaviour", "Result", "Scenario", "Scheme", "Task", "Visit", "simulate"]
