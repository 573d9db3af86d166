"""The named reducers: the only way in which what workspaces did moves upward.

A row needs `min_cohort` different workspaces, and a fork counts with its original. Rows are keyed
by what the shared ads say, never by what someone typed. Counts are rounded down to fives, and
shares to tenths that stop short of none and all, so no row tells what any one member did.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from jobcache.contract import BadInput, ids
from jobcache.contract.gateway import MIN_COHORT, Aggregate, Demand, EmployerReplies

if TYPE_CHECKING:
    from jobcache.workspace.core import Workspace


class Fact(NamedTuple):
    """All that a reducer sees of one tracked job."""

    lineage: str
    ad: dict[str, Any]
    reached: set[str]


type Cohort = dict[str, set[str]]  # the statuses that each lineage reached
_APPLIED = {"applied", "interview", "offer", "rejected"}
_REPLIED = _APPLIED - {"applied"}
_INTERVIEWED = {"interview", "offer"}


def employer_replies(facts: list[Fact], min_cohort: int) -> Iterator[EmployerReplies]:
    """For each employer, the shares of applicants that got a reply and an interview."""
    applied = [fact for fact in facts if fact.reached & _APPLIED and fact.ad.get("organization")]
    names = {ids.org_key(name): name for name in sorted({fact.ad["organization"] for fact in applied})}
    for key, cohort in _cohorts(applied, lambda ad: ids.org_key(ad["organization"]), min_cohort):
        yield EmployerReplies(
            organization=names[key],
            workspaces=_size(cohort, min_cohort),
            replied=_share(cohort, _REPLIED),
            interviewed=_share(cohort, _INTERVIEWED),
        )


def demand(facts: list[Fact], min_cohort: int) -> Iterator[Demand]:
    """For each country and kind of remote work, how many track such jobs, and the share that applied."""
    placed = [fact for fact in facts if fact.ad.get("country_code")]
    cohorts = _cohorts(placed, lambda ad: (ad["country_code"], ad.get("remote")), min_cohort)
    for (country, remote), cohort in cohorts:
        yield Demand(
            country_code=country,
            remote=remote,
            workspaces=_size(cohort, min_cohort),
            applied=_share(cohort, _APPLIED),
        )


REDUCERS: dict[str, Callable[[list[Fact], int], Iterator[EmployerReplies | Demand]]] = {
    "employer_replies": employer_replies,
    "demand": demand,
}


def reduce(workspaces: Iterable[Workspace], min_cohort: int = MIN_COHORT) -> list[Aggregate]:
    """Run every reducer over the workspaces that have not opted out. This publishes nothing."""
    if min_cohort < 1:
        raise BadInput("The minimum cohort must be at least 1.")
    workspaces = list(workspaces)
    # A fork holds its original's jobs, so one that opts out takes the other out too.
    opted_out = {workspace.lineage for workspace in workspaces if not workspace.settings().share_statistics}
    facts = [fact for each in workspaces if each.lineage not in opted_out for fact in _facts(each)]
    return [
        Aggregate(reducer=name, min_cohort=min_cohort, rows=sorted(reducer(facts, min_cohort), key=str))
        for name, reducer in REDUCERS.items()
    ]


def _facts(workspace: Workspace) -> Iterator[Fact]:
    lineage = workspace.lineage
    for row in workspace.tracker.rows():
        if (projection := workspace.tracker.projections[row["url"]]).origin == "shared":
            yield Fact(lineage, projection.values, {row["status"], *row["history"]})


def _cohorts[K](
    facts: list[Fact], key: Callable[[dict[str, Any]], K], min_cohort: int
) -> list[tuple[K, Cohort]]:
    cells: dict[K, Cohort] = defaultdict(lambda: defaultdict(set))
    for fact in facts:
        cells[key(fact.ad)][fact.lineage] |= fact.reached
    return [(name, cohort) for name, cohort in cells.items() if len(cohort) >= min_cohort]


def _size(cohort: Cohort, min_cohort: int) -> int:
    return max(len(cohort) // 5 * 5, min_cohort)


def _share(cohort: Cohort, statuses: set[str]) -> float:
    share = sum(bool(reached & statuses) for reached in cohort.values()) / len(cohort)
    return min(max(round(share, 1), 0.1), 0.9)
