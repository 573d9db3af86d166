"""How an ad's cells follow from its votes: each round that stands is laid over the ones before it."""

from dataclasses import dataclass, field
from typing import Any

from jobcache.broker.state.devices import IMPORT
from jobcache.broker.state.handler import digest_of, winners
from jobcache.contract import FIELDS
from jobcache.store.ads import Cells
from jobcache.store.tables import VoteRow

NO_AD = ("closed", "not_ad")  # these answers are their own digests
_UNCOMPARED = frozenset(name for name, spec in FIELDS.items() if spec.compare == "never")


@dataclass(slots=True)
class Observed:
    """What the admitted votes say of one URL. The cells are empty if it never was an ad."""

    cells: Cells = field(default_factory=Cells)
    given_by: dict[str, str] = field(default_factory=dict)  # field → adapter and method
    gone: str | None = None  # one of NO_AD

    def after(self, answer: str, claim: Any, adapter_id: str) -> Observed:
        """The state that follows once this answer is admitted."""
        if answer in NO_AD:
            return Observed(self.cells, self.given_by, answer)
        said = Cells(claim["values"], claim.get("blanks", {}))
        named, giver = [*said.values, *said.blanks], f"{adapter_id} {claim.get('method', '')}"
        if not self.given_by:
            return Observed(said, dict.fromkeys(named, giver))
        cells, given_by = Cells(dict(self.cells.values), dict(self.cells.blanks)), dict(self.given_by)
        if answer == "ad":
            # A field that this adapter and method gave before and now leave out was withdrawn. So was one
            # that a dump gave. An "unknown" cell erases nothing.
            left_out = given_by.keys() - named - set(claim.get("unknown", ()))
            for name in [name for name in left_out if given_by[name] in (giver, f"{IMPORT} ")]:
                cells.assign(name, Cells(blanks={name: "empty"}))
        for name in named:
            cells.assign(name, said)
            given_by[name] = giver
        return Observed(cells, given_by)

    @property
    def digest(self) -> str:
        """Equal for those who agree. An empty cell and no cell are the same claim: there is no value."""
        compared = {name: value for name, value in self.cells.values.items() if name not in _UNCOMPARED}
        redacted = sorted(name for name, kind in self.cells.blanks.items() if kind == "redacted")
        return self.gone or digest_of([compared, redacted])


@dataclass(slots=True)
class Step:
    """One round that stands: its winning vote, the state after it, and the fields that it changed."""

    vote: VoteRow
    state: Observed
    changed: list[str]


def steps_of(votes: list[VoteRow]) -> list[Step]:
    """The rounds of a task that stand, oldest first, each laid over the one before."""
    steps, state = [], Observed()
    for vote in winners(votes):
        before, state = state, state.after(vote.answer, vote.claim, vote.adapter_id)
        changed = state.cells.differences(before.cells) if before.given_by else list(state.given_by)
        steps.append(Step(vote, state, changed + ["status"] * (state.gone != before.gone)))
    return steps


def state_of(votes: list[VoteRow]) -> Observed:
    """What a task's votes say of its ad now."""
    steps = steps_of(votes)
    return steps[-1].state if steps else Observed()
