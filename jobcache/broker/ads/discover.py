"""Discover tasks: an admitted list makes observe tasks. It never writes a cell, and never closes an ad."""

from collections.abc import Collection

from jobcache.broker.ads.entries import ListBody, lines_of, read_entries
from jobcache.broker.ads.listing import Listing
from jobcache.broker.ads.moves import ids_in
from jobcache.broker.state.handler import SUPPORTING, Admitted, Claim, DueTask, TaskHandler, digest_of
from jobcache.broker.state.queue import (
    host_for,
    keyed_task_id,
    make_due,
    new_lane,
    new_task,
    observe_task_id,
    wake,
)
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import (
    AdapterSpec,
    BadInput,
    Discovery,
    DiscoveryResult,
    Refused,
    Task,
    TaskError,
    ids,
    normalize_url,
    public_url,
    sha256,
)
from jobcache.store.rows import by_key, put, update_in
from jobcache.store.tables import LaneRow, SourceRow, TaskRow, VoteRow, lanes, sources, tasks
from jobcache.store.texts import text_id

MAX_DELEGATES = 3  # A careers page may lead to a jobs page, and that to a board.


class DiscoverHandler(TaskHandler):
    """Turns a source's admitted list into observe tasks, or follows it to the board that it embeds."""

    task_class = "discover"
    one_shot = False

    def brief(self, tx: Transaction, tasks: list[DueTask]) -> list[Task]:
        return [Task(task_id=task.task_id, url=task.url) for task in tasks if task.listed]

    def claim(
        self, tx: Transaction, lane: LaneRow, task: TaskRow, answer: DiscoveryResult
    ) -> Claim | TaskError:
        found = answer.discovery
        if _is_a_lost_ad(tx, task, answer):
            found = Discovery(urls=[task.url], complete=True)  # observing it will tell whether it closed
        elif answer.error and answer.error.page_kind == "empty_list" and "standing" in task.input:
            found = Discovery(complete=True, note=answer.error.message)
        elif answer.error:
            return answer.error
        if found is None:
            raise Refused("empty_answer", "A discovery result needs a list or an error.")
        if (needed := (found.delegate and found.delegate.adapter_id) or lane.adapter_id) not in tx.specs:
            raise Refused("unknown_adapter", f"This broker has no adapter {needed}.")
        if found.delegate is None:
            return _list_claim(found, tx.specs[lane.adapter_id], task.url)
        if task.input["depth"] >= MAX_DELEGATES:
            return TaskError(code="not_found", message="Each page only points to another.", retryable=False)
        try:
            body: ListBody = {
                "delegate": public_url(found.delegate.url),
                "adapter_id": found.delegate.adapter_id,
            }
            more = [public_url(other.url) for other in found.more_delegates]
        except BadInput as error:
            raise Refused("wrong_url", str(error)) from None
        same = digest_of([normalize_url(body["delegate"]), body["adapter_id"], *sorted(more)])
        if more:
            body["more"] = more
        return Claim("list", body, repeat_key=same)

    def digest(self, task: TaskRow, claim: Claim, adapter_id: str, votes: list[VoteRow]) -> str:
        """Devices that list the same URLs agree, even where the source's noise spoils their fingerprints."""
        members = claim.body.get("members")
        waiting = (vote for vote in votes if vote.state == "waiting" and vote.digest != task.value)
        same = (vote.digest for vote in waiting if members and (vote.claim or {}).get("members") == members)
        return next(same, None) or str(claim.repeat_key)

    def failed(self, tx: Transaction, failures: list[tuple[TaskRow, TaskError]]) -> None:
        for task, error in failures:
            if error.code != "declined":
                noted = {"read_at": tx.now, "error_code": error.code, "error_message": error.message}
                update_in(tx.db, sources.c.source_id, [task.source_id], **noted)

    def admit(self, tx: Transaction, admitted: list[Admitted]) -> None:
        for each in admitted:
            task = each.task
            if not task.listed:  # a delegate that was dropped while it was leased, or before a rollback
                continue
            source = next(iter(by_key(tx.db, sources, [task.source_id]).values()))
            # An unchanged list's own text was not kept, so take that of the vote it confirms.
            former: ListBody = task.input.get("standing", {})
            body = _seconded(each) if each.changed else former
            task.input = task.input | {"standing": body}
            if each.changed:
                _stop_delegates(tx, task)
            if source.removed_at:
                task.due_at = None
            elif "delegate" not in body:
                if not each.restored:
                    source.read_at = tx.now
                    source.listed_at = tx.now
                    source.error_code = None
                    source.error_message = None
                _take_list(tx, source, each, body, former)
            elif (each.changed or tx.run) and (spec := tx.specs.get(body["adapter_id"])):
                queue_discovery(tx, [(source, body["delegate"], spec)], task.input["depth"] + 1)


def queue_discovery(
    tx: Transaction, wanted: list[tuple[SourceRow, str, AdapterSpec]], depth: int = 0
) -> None:
    """Have each source's address read now, by its adapter."""
    homes, fresh = [], {}
    for source, url, spec in wanted:
        lane = new_lane("discover", "discover", spec.id, source.source_id, url, host_for(spec, url))
        task_id = _task_id(source.source_id, depth)
        homes.append(lane)
        fresh[task_id] = new_task(tx, task_id, lane, url, input={"depth": depth})
    for task_id, known in by_key(tx.db, tasks, fresh).items():
        asked, fresh[task_id] = fresh[task_id], known
        if not known.listed or known.lane_id != asked.lane_id:
            known.voters = known.trust_state = known.claim_digest = None
        known.lane_id, known.url = asked.lane_id, asked.url
        known.due_at, known.attempts, known.listed = tx.now, 0, True
    put(tx.db, tasks, fresh.values())
    wake(tx, homes, tx.now)


def ask_for_lists(tx: Transaction, source_ids: Collection[str | None]) -> None:
    """Have these sources' lists read now, unless they are due or failing already."""
    task_ids = [_task_id(source_id, depth) for source_id in source_ids for depth in range(MAX_DELEGATES + 1)]
    resting = [task for task in by_key(tx.db, tasks, task_ids).values() if (task.due_at or 0) > tx.now]
    make_due(tx, [task for task in resting if not task.error])


def _task_id(source_id: str | None, depth: int) -> str:
    return keyed_task_id("discover", f"{source_id}\n{depth}")


def _is_a_lost_ad(tx: Transaction, task: TaskRow, answer: DiscoveryResult) -> bool:
    """Whether the source is one ad, read before, whose URL now leads nowhere or to a list of others."""
    if answer.error and answer.error.code not in ("not_ad", "not_found"):
        return answer.error.code == "closed"
    if answer.discovery and (answer.discovery.urls == [task.url] or not ids_in(task.url)):
        return False  # a careers page with one job may have passed for an ad
    known = by_key(tx.db, tasks, [observe_task_id(ids.url_hash(task.url))])
    return any(each.value not in (None, "not_ad") for each in known.values())


def _list_claim(found: Discovery, spec: AdapterSpec, source: str) -> Claim:
    lines, refused = lines_of(found, spec, source)
    note = f"{refused} URLs were invalid or outside {spec.id}'s scope" if refused else found.note
    text, urls = "\n".join(lines.values()), sorted(lines)
    key, complete = text_id(text), found.complete and not refused
    members = digest_of([sha256("\n".join(urls)), complete, found.ttl_seconds])
    body: ListBody = {"urls": key, "complete": complete, "note": note, "ttl_seconds": found.ttl_seconds}
    if not any(found.fingerprints) and not any(found.job_ids):
        return Claim("list", body, {key: text}, repeat_key=members)
    same = digest_of([members, sha256("\n".join([lines[url].partition("\t")[2] for url in urls]))])
    # Retention takes any 32 hex digits for the id of a text, so this digest is shorter.
    return Claim("list", body | {"members": members[:24]}, {key: text}, repeat_key=same)


def _seconded(admitted: Admitted) -> ListBody:
    """The list that won. It names its other voters' lists, as only what they all say of an entry counts."""
    body: ListBody = admitted.claim
    last = max((vote.round or 0 for vote in admitted.votes), default=0)
    agreeing = [vote for vote in admitted.votes if vote.round == last and vote.state in SUPPORTING]
    others = {vote.claim.get("urls") for vote in agreeing} - {body.get("urls"), None}
    return body | {"seconded": sorted(others)} if others and "members" in body else body


def _stop_delegates(tx: Transaction, task: TaskRow) -> None:
    deeper = range(task.input["depth"] + 1, MAX_DELEGATES + 1)
    task_ids = [_task_id(task.source_id, depth) for depth in deeper]
    forgotten = dict.fromkeys(("due_at", "voters", "trust_state", "claim_digest"))
    update_in(tx.db, tasks.c.task_id, task_ids, listed=False, **forgotten)


def _take_list(
    tx: Transaction, source: SourceRow, admitted: Admitted, body: ListBody, former: ListBody
) -> None:
    task = admitted.task
    lane = by_key(tx.db, lanes, [task.lane_id])[task.lane_id]
    if not (spec := tx.specs.get(lane.adapter_id)):
        return  # a rollback has reached the list of an adapter that is no longer installed
    source.reads, source.adapter_id = task.url, spec.id
    source.complete, source.note, source.ttl_seconds = body["complete"], body["note"], body["ttl_seconds"]
    entries = read_entries(tx, body)
    before = read_entries(tx, former) if former != body else {}
    source.found = len(entries)
    seen_by = None if admitted.restored else task.seen_by
    Listing(tx, source, spec).apply(entries, before.keys() - entries.keys(), seen_by)
    if source.fell_by:
        source.note = f"It lost {source.fell_by:,} ads at once. They close if the next reading agrees."
        soon = tx.now + max(spec.min_refresh_seconds, source.ttl_seconds or 0)
        task.due_at = min(task.due_at or soon, soon)
    put(tx.db, sources, [source])
