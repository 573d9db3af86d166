"""The ads as they really are, and how far the served cells are from them. No policy sees any of this.

Each true value is a serial number, so a later one is larger. An ad that ends leaves its slot to a new one.
A policy is shown digests, as a broker is, and true ones look like false ones.
"""

from collections import deque
from hashlib import blake2b
from math import expm1

import numpy as np

from jobcache.lab.simulator.model.scenarios import Scenario
from jobcache.trust.freshness import is_weekend
from jobcache.trust.policy import HOUR

GRACE_HOURS = 6  # a cell may lag a scheduled observation by so long before it counts as wrong
YOUNG_HOURS = 5 * 24
MISSING, NEVER_TRUE = 0, -1
_DIGESTS = 2**64


class World:
    """The live value and the served value of each slot's ad."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.scenario, self._rng, size = scenario, rng, scenario.ads
        self.sources = -(-size // scenario.ads_per_source)
        by_source = rng.lognormal(0, scenario.change_spread, self.sources)
        rates = by_source[np.arange(size) // scenario.ads_per_source]
        self._shares = np.cumsum(rates) / rates.sum()
        self.first_hours: list[int] = rng.integers(0, min(scenario.window_hours, self._spread), size).tolist()
        if scenario.boards:
            self.first_hours = [
                self.first_hours[slot - slot % scenario.ads_per_source] for slot in range(size)
            ]
        self._key = int(rng.integers(2**62, 2**63)) * 2 + 1  # odd, so multiplying by it can be undone
        self._inverse = pow(self._key, -1, _DIGESTS)
        self.live = [""] * size  # the digest of `_live`
        self.ad = [0] * size
        self._posted = [0] * size  # The hour at which each ad was posted.
        self.luck = [0.0] * size
        self.ended = [True] * size
        self._closed: set[int] = set()
        self._next_luck: list[float] = rng.random(size).tolist()
        self._born, self._live, self._served, self._required = np.zeros((4, size), np.int64)
        self._deadlines: deque[tuple[np.ndarray, np.ndarray]] = deque()
        self._serial = self.alive = 0

    @property
    def _spread(self) -> int:
        """The hours over which the first ads arrive."""
        return self.scenario.window_hours if self.scenario.one_shot else 48

    def slots_of(self, source: int) -> range:
        """The slots of one source's ads."""
        size = self.scenario.ads_per_source
        return range(source * size, min((source + 1) * size, self.scenario.ads))

    def advance(self, hour: int) -> None:
        """Let an hour of edits and endings happen."""
        scenario, rng = self.scenario, self._rng
        if scenario.one_shot:
            return
        rate = scenario.change_rate * (scenario.weekend_rate if is_weekend(hour * HOUR) else 1)
        # Edits are drawn at the young ads' rate, and an older ad takes only its share of them.
        edits, kept = rng.random((2, rng.poisson(scenario.ads * rate * scenario.young_rate / 24)))
        slots = np.searchsorted(self._shares, edits).clip(max=scenario.ads - 1).tolist()
        for slot, chance in zip(slots, kept.tolist(), strict=True):
            happens = hour - self._posted[slot] < YOUNG_HOURS or chance * scenario.young_rate < 1
            if happens and self.ad[slot] and slot not in self._closed:
                self._edit(slot)
        endings = rng.binomial(scenario.ads, -expm1(-1 / 24 / scenario.ad_days))
        for slot in rng.integers(0, scenario.ads, endings).tolist():
            if scenario.closures and not self.ended[slot]:
                self._closed.add(slot)
                self._edit(slot)
            self.ended[slot] = True

    def has_left(self, slot: int) -> bool:
        """Whether this slot's ad has ended, and its closing has been noticed if it has to be."""
        return self.ended[slot] and (slot not in self._closed or self._served[slot] == self._live[slot])

    def replace(self, slot: int, hour: int) -> None:
        """Put a new ad in the place of one that has left."""
        self._posted[slot] = hour
        self._closed.discard(slot)
        self.alive += not self.ad[slot]
        self._edit(slot)
        self.ad[slot], self.ended[slot] = self._serial, self.scenario.one_shot
        # Stepping by the golden ratio stays uniform, and takes no draw that another policy would not.
        self.luck[slot] = self._next_luck[slot]
        self._next_luck[slot] = (self.luck[slot] + 0.6180339887) % 1
        self._served[slot] = self._required[slot] = MISSING
        self._born[slot] = self._serial

    def serve(self, slot: int, value: str) -> None:
        """Note the value that the cache now serves."""
        serial = _number(value) * self._inverse % _DIGESTS
        self._served[slot] = serial if self.ad[slot] <= serial <= int(self._live[slot]) else NEVER_TRUE

    def observe(self, scheduled: list[int]) -> None:
        """Note what the observations scheduled for this hour should find."""
        slots = np.array(scheduled, np.int64)
        self._deadlines.append((slots, self._live[slots]))
        if len(self._deadlines) > GRACE_HOURS:
            slots, values = self._deadlines.popleft()
            self._required[slots] = np.where(values < self._born[slots], MISSING, values)

    def tally(self) -> tuple[int, int, int]:
        """How many ads have a wrong cell, a cell that differs from the live ad, and any cell."""
        count = np.count_nonzero
        return (
            int(count(self._served < self._required)),
            int(count(self._served != self._live)),
            int(count(self._served)),
        )

    def _edit(self, slot: int) -> None:
        self._serial += 1
        self._live[slot], self.live[slot] = self._serial, f"{self._serial * self._key % _DIGESTS:016x}"


def digest(answer: str) -> str:
    """A device's answer as a policy sees it. One that is a digest already, such as an echo, stays."""
    return answer if _number(answer) else blake2b(answer.encode(), digest_size=8).hexdigest()


def _number(value: str) -> int:
    return int(value, 16) if len(value) == 16 and not value.strip("0123456789abcdef") else 0
