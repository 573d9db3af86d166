"""Finding an ad's likely twins by equal keys. Devices make the keys, and the broker never reads them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import select

from jobcache.broker.state.transaction import Transaction
from jobcache.contract.enrichment import shortlist
from jobcache.store.rows import delete_in, put, rows_in
from jobcache.store.tables import AnnotationRow, BlockRow, annotations, blocks

_KEYS = select(annotations.c.ad_id, annotations.c.blocks, annotations.c.loose_blocks, annotations.c.source)


class BlockingKeys(NamedTuple):
    """The part of an annotation that blocking reads."""

    ad_id: str
    blocks: list[int]
    loose_blocks: list[int]
    source: int


type Keyed = BlockingKeys | AnnotationRow


def enter_blocks(tx: Transaction, annotated: Iterable[Keyed]) -> dict[str, list[str]]:
    """Enter saved annotations under their keys, and return each ad's candidates.

    Ads of one source that share only a loose key are left out. They have an employer's boilerplate in
    common, and would make a match task for nearly every ad of a board.
    """
    annotated = list(annotated)
    held = _read(tx, annotated)
    met, close = {}, {}
    for ad in annotated:
        close[ad.ad_id] = {other for key in ad.blocks for other in held.get(key, ())}
        met[ad.ad_id] = shortlist(held, ad.ad_id, ad.blocks + ad.loose_blocks)
    _write(tx, held)
    source = {ad.ad_id: ad.source for ad in annotated}
    earlier = {other for others in met.values() for other in others} - source.keys()
    query = select(annotations.c.ad_id, annotations.c.source)
    source |= {row[0]: row[1] for row in rows_in(tx.db, query, annotations.c.ad_id, earlier)}
    return {
        ad_id: [other for other in others if other in close[ad_id] or source.get(other) != source[ad_id]]
        for ad_id, others in met.items()
    }


def leave_blocks(tx: Transaction, ad_ids: Iterable[str]) -> None:
    """Take ads from under their keys, before their annotations go or change."""
    annotated = keys_of(tx, ad_ids)
    leaving = {ad.ad_id for ad in annotated}
    held = _read(tx, annotated)
    _write(tx, {key: [ad_id for ad_id in there if ad_id not in leaving] for key, there in held.items()})


def keys_of(tx: Transaction, ad_ids: Iterable[str]) -> list[Keyed]:
    """The stored blocking keys of these ads."""
    return [BlockingKeys(*row) for row in rows_in(tx.db, _KEYS, annotations.c.ad_id, ad_ids)]


def _read(tx: Transaction, annotated: list[Keyed]) -> dict[int, list[str]]:
    keys = (key for ad in annotated for key in ad.blocks + ad.loose_blocks)
    return {key: ad_ids.split() for key, ad_ids in rows_in(tx.db, select(blocks), blocks.c.block, keys)}


def _write(tx: Transaction, held: Mapping[int, list[str]]) -> None:
    put(tx.db, blocks, [BlockRow(key, " ".join(there)) for key, there in held.items() if there])
    delete_in(tx.db, blocks.c.block, (key for key, there in held.items() if not there))
