"""Conditional requests: which tasks may be answered with "unchanged", which is free to forge.

Validators are kept with each ad, not with its list, so a run that was killed can't hide changes behind
the next 304. The first check of a change carries the old version's, so it looks like any refresh.
"""

from jobcache import trust
from jobcache.broker.leasing.selection import TaskSelector
from jobcache.broker.state.handler import DueTask
from jobcache.broker.state.repository import trust_of
from jobcache.contract import Validators


def validators_to_send(selector: TaskSelector, chosen: list[DueTask]) -> dict[str, Validators]:
    """The validators to send, by task. For a lease that holds no canary."""
    versions = selector.version, selector.request.app_version
    found = {}
    for task in _may_be_unchanged(selector, chosen):
        kept = task.validators
        # A vouched device never gets an ETag that an unvouched one stored. A forged ETag could always
        # get a 304, and nobody audits a vouched device's "unchanged".
        if kept and kept[:2] == versions and (kept.vouched or not selector.device.vouched):
            url = kept.url or task.url
            found[task.task_id] = Validators(url=url, etag=kept.etag, last_modified=kept.last_modified)
    return found


def _may_be_unchanged(selector: TaskSelector, chosen: list[DueTask]) -> list[DueTask]:
    if selector.device.vouched:
        return [task for task in chosen if task.voters is None]
    policy, draw = selector.tx.policy, selector.tx.random.random()
    invited = [task for task in chosen if trust.may_carry_validators(policy, trust_of(task), draw)]
    # If the list must be fetched for one ad anyway, an ETag saves nothing for the others.
    return [] if selector.one_request and len(invited) < len(chosen) else invited
