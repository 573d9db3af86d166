"""Ads that workspaces bring: each is one vote of the lowest trust, and a task for devices to check it."""

from jobcache import trust
from jobcache.broker.ads.observe import claim_of
from jobcache.broker.state.devices import GATEWAY, add_device
from jobcache.broker.state.queue import host_for, new_lane, new_task, observe_task_id, wake
from jobcache.broker.state.repository import TrustRepository, shipped_version
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting.checks import check_identity
from jobcache.broker.voting.counting import Ballot, VoteCounter
from jobcache.contract import Observation, Refused, normalize_url, public_url, spec_for
from jobcache.store.rows import by_key, insert_new
from jobcache.store.tables import SourceRow, sources, tasks

SUGGESTED = "workspaces"  # the id and the name of the source that such ads belong to


def suggest(tx: Transaction, observation: Observation, name: str) -> bool:
    """Returns whether the URL was new. A known one is left as it is."""
    check_identity(observation, observation.url)
    if observation.answer != "ad":
        raise Refused("not_an_ad", "Only a URL that proved to be an ad is shared.")
    task_id, url = observe_task_id(observation.url_hash), public_url(observation.url)
    if by_key(tx.db, tasks, [task_id]):
        return False
    spec = spec_for(normalize_url(url), list(tx.specs.values()))
    if spec is None:
        raise Refused("unknown_adapter", "No adapter of this broker reads that URL.")
    insert_new(tx.db, sources, [SourceRow(SUGGESTED, SUGGESTED, SUGGESTED, SUGGESTED, tx.now)])
    lane = new_lane("observe", "observe", spec.id, SUGGESTED, None, host_for(spec, url))
    task = new_task(tx, task_id, lane, url)
    insert_new(tx.db, tasks, [task])
    wake(tx, [lane], tx.now)
    if observation.adapter_version == shipped_version(tx, observation.adapter_id):
        add_device(tx, GATEWAY, kind="gateway")
        repository = TrustRepository(tx)
        scope = trust.Scope("observe", observation.adapter_id, observation.adapter_version)
        count = VoteCounter(tx, repository, lane, repository.caller(GATEWAY), scope, None, "")
        count.cast([Ballot(task, claim_of(observation), name)])
    return True
