"""Ads whose URL redirects, or whose job turns up under a new URL.

A move is noted first, as a row of `moves` from the old URL's task to the new one's. The old ad stays as it is
until the new URL has an admitted ad. That ad then supersedes it (see `rungs`), and the old id is an alias.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sqlalchemy import bindparam, or_, select

from jobcache.broker.ads.cells import Step
from jobcache.broker.state.queue import host_for, new_lane, new_task, observe_task_id, wake, wake_lanes_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import host_of, ids, spec_for
from jobcache.store.ads import read_ads
from jobcache.store.rows import by_key, delete_in, insert_new, put, read
from jobcache.store.tables import MoveRow, TaskRow, ads, lanes, moves, tasks
from jobcache.trust.policy import HOUR

type Values = Mapping[str, Any]
type History = tuple[TaskRow, list[Step]]

_ID_IN_URL = re.compile(r"(?<![a-z0-9])(?!(?:19|20)\d\d(?![a-z0-9]))(?=[a-z]*\d)[a-z0-9]{3,}")
_OWN_LANES = select(lanes.c.lane_id).where(lanes.c.source_id.in_(bindparam("sources", expanding=True)))
_JUST_DROPPED = (
    select(ads.c.ad_id)
    .join(tasks, tasks.c.ad_id == ads.c.ad_id)
    .where(tasks.c.lane_id.in_(_OWN_LANES), ~tasks.c.listed)
    .where(or_(ads.c.closed_at.is_(None), ads.c.closed_at > bindparam("since")))
)
_DROPPED_WITHOUT_ID = _JUST_DROPPED.where(tasks.c.job_id.is_(None))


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

    shares_an_id = same("source_id") or (old_ids and new_ids and (old_ids <= new_ids or new_ids <= old_ids))
    if shares_an_id:
        return not (same("title") or same("description"))
    if differs("locality") or (differs("source_id") and not same("description")):
        return True
    if same("title"):  # a larger employer has many jobs of one title, each with its own number and text
        new_numbers, old_numbers = (set(re.findall(r"\d+", step)) for step in last_steps)
        is_renumbered = new_numbers and old_numbers and new_numbers.isdisjoint(old_numbers)
        return bool(is_renumbered and differs("description") and host_of(landing) == host_of(before))
    new_words, old_words = (set(values.get("title", "").casefold().split()) for values in (new, old))
    return not (same("description") and new_words & old_words and not (new_ids and old_ids))


def ids_in(url: str) -> set[str]:
    """The parts near a URL's end that look like a job's id: they hold a digit, and are no year."""
    path, _, query = url.lower().partition("?")
    return set(_ID_IN_URL.findall(" ".join([*path.split("/")[3:][-2:], query])))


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


def find_predecessors(tx: Transaction, histories: list[History]) -> None:
    """Note the moves that no redirect and no job id in the list shows, as when a slug or a folder changes.

    A new ad succeeds one that its source has just dropped, if the two are plainly the same job.
    """
    arrivals = [
        (task, steps[-1].state.cells.values)
        for task, steps in histories
        if task.listed and not task.ad_id and steps and not steps[-1].state.gone
    ]
    if not arrivals:
        return
    # The list's ids have shown every move, but those of ads that were stored without one.
    dropped = _DROPPED_WITHOUT_ID if all(task.job_id for task, _ in arrivals) else _JUST_DROPPED
    among = {"sources": [*{task.source_id for task, _ in arrivals}], "since": tx.now - HOUR}
    alike: dict[Any, dict[str, Values]] = defaultdict(dict)  # by title, and by the id of the text
    for ad in read_ads(tx.db, (row.ad_id for row in read(tx.db, dropped, among))).values():
        for name in ("title", "description"):
            alike[ad.values.get(name)][ad.row.task_id] = ad.values
    alike.pop(None, None)
    found = {}
    for task, values in arrivals:
        candidates = alike.get(values.get("title"), {}) | alike.get(values.get("description"), {})
        same = [task_id for task_id, old in candidates.items() if _is_plainly_the_same(values, old)]
        if len(same) == 1:
            found[same[0]] = MoveRow(same[0], task.task_id)
    insert_new(tx.db, moves, found.values())


def _is_plainly_the_same(new: Values, old: Values) -> bool:
    """The two ads have one title or one text. Another id makes the new one a repost, which is a new ad."""
    if new.get("locality") != old.get("locality"):
        return False
    new_ids, old_ids = ids_in(new["url"]), ids_in(old["url"])
    if new_ids and old_ids:
        return new_ids <= old_ids or old_ids <= new_ids
    if new.get("source_id") != old.get("source_id"):
        return False
    if new.get("source_ref") and new["source_ref"] == old.get("source_ref"):
        return True
    if new.get("source_id") not in (None, new.get("organization")):  # some sites give their own name
        return True
    same_numbers = re.findall(r"\d+", new["url"]) == re.findall(r"\d+", old["url"])
    return same_numbers and all(
        name in new and new[name] == old.get(name) for name in ("title", "description")
    )


def _task_for(tx: Transaction, old: TaskRow, url: str) -> TaskRow:
    """A task for the new address, in the same source. No list names it yet."""
    lane = by_key(tx.db, lanes, [old.lane_id])[old.lane_id]
    if host_of(url) != host_of(old.url) and (spec := spec_for(url, list(tx.specs.values()))):
        lane = new_lane("observe", "observe", spec.id, lane.source_id, lane.reads, host_for(spec, url))
        wake(tx, [lane], tx.now)
    task = new_task(tx, observe_task_id(ids.url_hash(url)), lane, url)
    task.listed = False
    return task
