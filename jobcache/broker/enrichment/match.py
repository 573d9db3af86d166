"""Match tasks: the broker finds candidates by equal keys, devices score them, and the broker moves the ads.

Roles change while a task waits. So a verdict is applied only if it covers every kind of ad that both roles
hold by then; otherwise the task is queued again with them. That keeps chains out, as in a table.
"""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec
from sqlalchemy import select

from jobcache.broker.enrichment.blocking import Keyed, enter_blocks
from jobcache.broker.enrichment.handler import EnrichmentHandler, ad_of, annotation, task_with
from jobcache.broker.enrichment.merging import Roles
from jobcache.broker.state.handler import Admitted, Claim, DueTask, digest_of
from jobcache.broker.state.queue import enqueue
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import Observation, Refused, Task, json_hash, sha256
from jobcache.contract.enrichment import MAX_TRANSLATIONS, PACKS, VERSIONS
from jobcache.store import roles
from jobcache.store.ads import read_ads
from jobcache.store.enrichment import embedded_ads, read_settings, read_vectors
from jobcache.store.rows import Record, rows_in
from jobcache.store.tables import TaskRow, ads, annotations


class Verdict(msgspec.Struct):
    """A device's answer: which candidates are the ad's role, and which can't be."""

    same: dict[str, int]  # with each one's score
    apart: list[str]
    apart_from_mates: list[str]
    keeps: list[str]  # the mates that hold the ad in its role


class MatchHandler(EnrichmentHandler):
    """Hands an ad's candidates to devices, and joins or splits roles by their verdicts."""

    task_class = "match"
    version = VERSIONS["match"]

    def lease_settings(self, tx: Transaction) -> dict[str, Any]:
        return {"grouping": _grouping(tx)}

    def brief(self, tx: Transaction, tasks: list[DueTask]) -> list[Task]:
        """Every voter must get the same input, so a task whose ads or settings changed is queued anew."""
        named = {ad_id for task in tasks for ad_id in (ad_of(task), *task.input["others"])}
        query = select(annotations.c.ad_id, annotations.c.asked_at, annotations.c.sketch)
        rows = rows_in(tx.db, query, annotations.c.ad_id, named)
        asked_at, sketches = {row[0]: row[1] for row in rows}, {row[0]: row[2] for row in rows}
        vectors = read_vectors(tx.db, (key for task in tasks for key in task.input["vectors"].values()))
        settings, briefed, stale = digest_of(_grouping(tx)), [], {}
        for task in tasks:
            ad_id, given = ad_of(task), task.input
            held = all(key in vectors for key in given["vectors"].values())
            if not held or given["input_hash"] != _input_hash(settings, [ad_id, *given["others"]], asked_at):
                stale[ad_id] = given["others"]
                continue
            packed = {other: b64encode(vectors[key]).decode() for other, key in given["vectors"].items()}
            spelled = {
                "sketch": sketches[ad_id],
                "others": {other: sketches[other] for other in given["others"]},
                "vector": packed.pop(ad_id, None),
                "vectors": packed,
            }
            briefed.append(task_with(task, given | spelled))
        queue_matches(tx, stale)
        return briefed

    def read(self, given: Record, answer: Observation) -> Claim:
        verdict = msgspec.structs.asdict(annotation(answer, "match", Verdict))
        others = {*given["others"]}
        if not all(len(named) <= len(others) and others.issuperset(named) for named in verdict.values()):
            raise Refused("not_a_candidate", "The match names an ad that the task did not.")
        return Claim("result", verdict)

    def admit(self, tx: Transaction, admitted: list[Admitted]) -> None:
        self.retract(tx, [each.task for each in admitted if each.changed and each.task.rounds != 1])
        verdicts = [(each.task, Verdict(**each.claim)) for each in admitted if each.changed]
        _leave_roles(tx, [(task, verdict) for task, verdict in verdicts if task.input["mates"]])
        verdicts = [(task, verdict) for task, verdict in verdicts if verdict.same]
        known = Roles(tx, (ad for task, _ in verdicts for ad in (ad_of(task), *task.input["others"])))
        matches = [(score, match, task, v) for task, v in verdicts for match, score in sorted(v.same.items())]
        again = defaultdict(list)
        for _, match, task, verdict in sorted(matches, key=lambda each: -each[0]):
            if not _join(known, task, verdict, match):
                again[ad_of(task)].append(match)
        known.save()
        queue_matches(tx, again)

    def retract(self, tx: Transaction, tasks: list[TaskRow]) -> None:
        """Take each ad out of a role that it shares with one of its candidates."""
        known = Roles(tx, (ad for task in tasks for ad in (ad_of(task), *task.input["others"])))
        joined = [
            ad_of(task)
            for task in tasks
            if known.together(ad_of(task), {*task.input["others"]} - {*task.input["mates"]})
        ]
        roles.split(tx.db, list(read_ads(tx.db, set(joined) - known.pinned).values()), tx.now)


def match_annotated(tx: Transaction, annotated: Iterable[Keyed], changed: Collection[str]) -> None:
    """Have these ads matched, if they meet others under their keys or may no longer fit their roles."""
    candidates = enter_blocks(tx, annotated)
    queue_matches(tx, {ad_id: met for ad_id, met in candidates.items() if met or ad_id in changed})
    if candidates and _grouping(tx)["translations"]:
        queue_translations(tx, embedded_ads(tx.db, PACKS["multilingual"], candidates))


def queue_matches(tx: Transaction, candidates: Mapping[str, list[str]]) -> None:
    """Have each ad scored against its candidates, and the speakers of their roles and its own."""
    if not candidates:
        return
    known = Roles(tx, (ad for ad_id, met in candidates.items() for ad in (ad_id, *met)))
    grouping = _grouping(tx)
    vectors = embedded_ads(tx.db, PACKS["multilingual"], known.asked_at) if grouping["translations"] else {}
    settings, tasks = digest_of(grouping), []
    for ad_id in filter(known.has, candidates):
        met = [other for other in candidates[ad_id] if known.has(other)]
        mates = [mate for mate in known.speakers(ad_id) if mate != ad_id]
        speakers = [speaker for other in met for speaker in known.speakers(other)]
        if others := [other for other in dict.fromkeys([*met, *mates, *speakers]) if other != ad_id]:
            given = {
                "input_hash": _input_hash(settings, [ad_id, *others], known.asked_at),
                "others": others,
                "mates": mates,
                "vectors": {ad: vectors[ad] for ad in (ad_id, *met) if ad in vectors and ad_id in vectors},
            }
            tasks.append((f"{json_hash(given)} {tx.now}", known.urls[ad_id], ad_id, given))
    enqueue(tx, "match", tasks)


def queue_translations(tx: Transaction, ad_ids: Collection[str]) -> None:
    """Have embedded ads matched with the latest in other languages, of the same employer and town."""
    query = select(ads.c.ad_id, annotations.c.site, ads.c.language).join(
        annotations, annotations.c.ad_id == ads.c.ad_id
    )
    own = rows_in(tx.db, query, ads.c.ad_id, ad_ids)
    latest: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    newest_first = query.order_by(ads.c.first_seen.desc())
    sites = (row.site for row in own)
    for ad_id, site, language in rows_in(tx.db, newest_first, annotations.c.site, sites):
        latest[site][language].append(ad_id)
    candidates = {
        ad_id: [
            ad for its, there in latest[site].items() if its != language for ad in there[:MAX_TRANSLATIONS]
        ]
        for ad_id, site, language in own
    }
    queue_matches(tx, {ad_id: met for ad_id, met in candidates.items() if met})


def _grouping(tx: Transaction) -> dict[str, Any]:
    return read_settings(tx.db).grouping.rules


def _input_hash(settings: str, ad_ids: Iterable[str], asked_at: Mapping[str, float]) -> str:
    return sha256(" ".join([settings, *(f"{ad_id} {asked_at.get(ad_id)}" for ad_id in ad_ids)]))


def _leave_roles(tx: Transaction, verdicts: list[tuple[TaskRow, Verdict]]) -> None:
    """Split off each ad that no longer belongs with its mates."""
    known = Roles(tx, (ad for task, _ in verdicts for ad in (ad_of(task), *task.input["mates"])))
    leaving: set[str] = set()
    for task, verdict in verdicts:
        mates = known.together(ad_of(task), {*task.input["mates"]} - leaving)
        misfit = mates & {*verdict.apart} or not mates & {*verdict.keeps}
        if mates and misfit and ad_of(task) not in known.pinned:
            leaving.add(ad_of(task))
    roles.split(tx.db, list(read_ads(tx.db, sorted(leaving)).values()), tx.now)


def _join(known: Roles, task: TaskRow, verdict: Verdict, match: str) -> bool:
    """Join an ad's role with its match's, unless they clash. False if telling needs a verdict on more ads."""
    ad_id, given = ad_of(task), task.input
    if not known.has(ad_id) or not known.has(match) or known.together(ad_id, [match]):
        return True
    mates = known.together(ad_id, given["mates"])
    if known.together(match, verdict.apart + verdict.apart_from_mates * bool(mates)):
        return True
    if covered := known.covers(ad_id, [ad_id, *mates]) and known.covers(match, [ad_id, *given["others"]]):
        known.merge(ad_id, match)
    return covered
