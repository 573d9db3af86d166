"""A source's list, which gives a fingerprint of each of its ads for one request.

A list is voted on like an ad: its value is a digest of all its fingerprints. So a changed list needs a second
cohort, and an unchanged one from a stranger is as open to checks as any other "unchanged".
"""

from jobcache.lab.simulator.model.world import digest

WHOLE_READING_HOURS = 7 * 24  # An ad is read so often although its fingerprint stays the same.


class SourceList:
    """The fingerprints that were admitted for one source, and those that devices have claimed since."""

    def __init__(self, slots: range) -> None:
        self.slots, self.admitted = slots, [""] * len(slots)
        self._claims: dict[str, list[str]] = {}

    def claim(self, fingerprints: list[str]) -> str:
        """The value that a vote for these fingerprints has."""
        value = digest(f"list {' '.join(fingerprints)}")
        self._claims[value] = fingerprints
        return value

    def admit(self, value: str) -> list[tuple[int, str]]:
        """Take a claimed list. Returns each slot whose fingerprint it changes, with the new one."""
        before, self.admitted = self.admitted, self._claims.get(value, self.admitted)
        self._claims.clear()
        return [
            (slot, new)
            for slot, old, new in zip(self.slots, before, self.admitted, strict=True)
            if old != new
        ]
