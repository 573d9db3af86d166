"""Extract tasks: a language model fills fields that the parsers left unknown, and only those.

A filled cell lasts as long as the text that supports it, and gives way to any value that a parser finds.
"""

from collections.abc import Iterable, Mapping
from itertools import batched

from sqlalchemy import select

from jobcache.broker.ads.cells import state_of
from jobcache.broker.enrichment.annotate import queue_annotation
from jobcache.broker.enrichment.work_cache import CachedHandler
from jobcache.broker.state.handler import Admitted, Claim
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting.counting import votes_of
from jobcache.contract import FIELDS, Observation, Refused
from jobcache.contract.enrichment import EXTRACTED, VERSIONS
from jobcache.store.ads import Ad, read_ads
from jobcache.store.enrichment import read_settings
from jobcache.store.roles import rewrite
from jobcache.store.rows import Record, put, rows_in
from jobcache.store.tables import CachedAnswerRow, ad_work

_INPUTS = ("description", "organization", "language", "region", "country_code")


class ExtractHandler(CachedHandler):
    """Asks language models for the fields that an ad lacks, and fills its cells with their answers."""

    kind = "extract"
    task_class = "annotate"
    version = VERSIONS["extract"]

    def catch_up(self, tx: Transaction, ad_ids: Iterable[str]) -> None:
        if read_settings(tx.db).extract:
            self.refill(tx, ad_ids, wanted=True)

    def refill(self, tx: Transaction, ad_ids: Iterable[str], *, wanted: bool) -> None:
        """Take back what earlier answers gave these ads, and give them what the cache has now, if wanted."""
        found = read_ads(tx.db, ad_ids)
        before = {ad_id: dict(ad.values) for ad_id, ad in found.items()}
        self._withdraw(tx, found)
        inputs = [(ad, given) for ad in found.values() if wanted and (given := _question(ad))]
        cached = self.look_up(tx, inputs)
        links = []
        for ad, given in inputs:
            filled = (cached[given["input_hash"]].fields or {}) if given["input_hash"] in cached else {}
            ad.values.update(filled)
            links.append(self.link(ad, given, filled))
        put(tx.db, ad_work, links)
        changed = [ad for ad_id, ad in found.items() if ad.values != before[ad_id]]
        rewrite(tx.db, changed, tx.now)
        moved = [ad for ad in changed if ad.values.get("locality") != before[ad.ad_id].get("locality")]
        queue_annotation(tx, {ad.ad_id: ad.values for ad in moved})

    def read(self, given: Record, answer: Observation) -> Claim:
        asked = {name for topic in given["unknown"] for name in EXTRACTED[topic]}
        quotes = {ref.id: ref.quote for ref in answer.evidence_refs if ref.quote}
        cited = {
            name: quotes.get((field.evidence_ref_ids or [""])[0]) for name, field in answer.fields.items()
        }
        if not cited.keys() <= asked or not all(cited.values()):
            raise Refused("unsupported_field", "Each value must be one that was asked for, and quote the ad.")
        values = {name: FIELDS[name].normalize(value) for name, value in answer.values.items()}
        return Claim("result", values, evidence={"quotes": cited})

    def kept(self, admitted: Admitted, now: float) -> CachedAnswerRow:
        given = admitted.task.input
        return CachedAnswerRow(given["input_hash"], self.kind, now, fields=admitted.claim)

    def _withdraw(self, tx: Transaction, found: Mapping[str, Ad]) -> None:
        query = select(ad_work.c.ad_id, ad_work.c.filled).where(ad_work.c.enricher == self.kind)
        linked = {row.ad_id: row.filled for row in rows_in(tx.db, query, ad_work.c.ad_id, found)}
        votes = votes_of(tx, (found[ad_id].row.task_id for ad_id, filled in linked.items() if filled))
        for ad_id, filled in linked.items():
            ad = found[ad_id]
            for name in (filled or {}).keys() - state_of(votes[ad.row.task_id]).given_by.keys():
                ad.values.pop(name, None)
        for some in batched(linked, 5_000, strict=False):
            tx.db.execute(ad_work.delete().where(ad_work.c.enricher == self.kind, ad_work.c.ad_id.in_(some)))


def _question(ad: Ad) -> Record | None:
    stated = {*ad.values, *ad.cells.blanks}
    unknown = [topic for topic, names in EXTRACTED.items() if stated.isdisjoint(names)]
    if not unknown or "description" not in ad.values:
        return None
    return {name: ad.values[name] for name in _INPUTS if name in ad.values} | {"unknown": unknown}
