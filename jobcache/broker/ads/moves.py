"""Ads whose URL redirects, or whose job turns up under a new URL.

A move is noted first, as a row of `moves` from the old URL's task to the new one's. The old ad stays as it is
until the new URL has an admitted ad. That ad then supersedes it (see `rungs`), and the old id is an alias.
"""

import re
from collections.abc import Mapping
from typing import Any

from jobcache.broker.ads.cells import Step
from jobcache.broker.state.queue import host_for, new_lane, new_task, observe_task_id, wake, wake_lanes_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import host_of, ids, spec_for
from jobcache.store.rows import by_key, delete_in, put
from jobcache.store.tables import MoveRow, TaskRow, lanes, moves, tasks

type Values = Mapping[str, Any]
type History = tuple[TaskRow, list[Step]]

_ID_IN_URL = re.compile(r"(?<![a-z0-9])(?!(?:19|20)\d\d(?![a-z0-9]))(?=[a-z]*\d)[a-z0-9]{3,}")


def landing_of(values: Values) -> str | None:
    """Where an ad's URL redirects to, if that is more than the same page with other parameters."""
    url, landing = values.get("url"), values.get("resolved_url")
    if not (url and landing) or landing == url or landing.startswith((f"{url}?", f"{url}&")):
        return None
    return None if url.partition("#")[0] == landing else str(landing)


def is_another_job(new: Values, old: Values) -> bool:
    """Whether a URL that showed the ad `old` now redirects to some other job, `new`.

    A change of title often changes the slug too, and one employer's ads often share their text. So the
    ids in the two addresses count for more than either.
    """
    landing, before = landing_of(new), old.get("resolved_url") or old["url"]
    if landing is None or landing == before:
        return False
    last_steps = [url.lower().rpartition("/")[2] for url in (landing, before)]
    new_ids, old_ids = ids_in(landing), ids_in(before)
    if last_steps[0] == last_steps[1] and new_ids == old_ids:
        return False

    def same(name: str) -> bool:
        return name in new and new[name] == old.get(name)

    def differs(name: str) -> bool:
        return name in new and name in old and not same(name)

    if same("source_id") and (same("title") or same("description")):
        return False
    if old_ids and (old_ids <= new_ids or (new_ids and new_ids <= old_ids)):
        return False
    if differs("locality") or (differs("source_id") and not same("description")):
        return True
    return not (same("title") or (same("description") and not (new_ids and old_ids)))


def ids_in(url: str) -> set[str]:
    """The parts of a URL that look like a job's id: they hold a digit, and are no year."""
    return set(_ID_IN_URL.findall(url.lower().split("/", 3)[-1] if url.count("/") > 2 else ""))


def follow_redirects(tx: Transaction, histories: list[History], batch: dict[str, TaskRow]) -> None:
    """Note the ads that now lead to a new address, and forget the moves of those that are back.

    `batch` holds the tasks that the caller will save, so those are changed in place.
    """
    shown = [(task, steps) for task, steps in histories if steps and not steps[-1].state.gone]
    landings = {task.task_id: landing_of(steps[-1].state.cells.values) for task, steps in shown}
    targets = {key: observe_task_id(ids.url_hash(url)) for key, url in landings.items() if url}
    known = by_key(tx.db, tasks, set(targets.values()) - batch.keys()) | batch
    back, moved, unread = [], [], []
    for task, steps in shown:
        if not (landing := landings[task.task_id]):
            back += [task.task_id] if task.listed else []
            continue
        target = known.get(targets[task.task_id])
        # A link that always redirected, as a tracked one does, may land somewhere new each time.
        was_direct = len(steps) > 1 and not landing_of(steps[-2].state.cells.values)
        if not (target or (was_direct and task.ad_id)):
            continue
        target = known[targets[task.task_id]] = target or _task_for(tx, task, landing)
        moved.append(MoveRow(task.task_id, target.task_id))
        back.append(target.task_id)
        if target.ad_id is None or target.value == "closed":
            target.due_at, target.attempts, target.claim_digest, target.validators = tx.now, 0, None, None
            unread.append(target)
    delete_in(tx.db, moves.c.task_id, back)
    put(tx.db, moves, [move for move in moved if move.task_id not in back])
    put(tx.db, tasks, {task.task_id: task for task in unread}.values())
    wake_lanes_of(tx, unread)


def _task_for(tx: Transaction, old: TaskRow, url: str) -> TaskRow:
    """A task for the new address, in the same source. No list names it yet."""
    lane = by_key(tx.db, lanes, [old.lane_id])[old.lane_id]
    if host_of(url) != host_of(old.url) and (spec := spec_for(url, list(tx.specs.values()))):
        lane = new_lane("observe", "observe", spec.id, lane.source_id, lane.reads, host_for(spec, url))
        wake(tx, [lane], tx.now)
    task = new_task(tx, observe_task_id(ids.url_hash(url)), lane, url)
    task.listed = False
    return task
