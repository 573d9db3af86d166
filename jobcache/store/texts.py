"""Long texts: descriptions and lists of URLs. Each is kept once, under its hash.

They are most of a store, so they are compressed, and in packs: the texts that one transaction writes
are joined into pieces of about `PACK_BYTES`. An ad's text then costs little beside its own HTML, and an
employer's stock paragraphs are paid for once. That halves the size of compressing each text alone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from compression import zstd
from itertools import batched
from secrets import token_hex

from sqlalchemy import Connection, select

from jobcache.contract import sha256
from jobcache.store.rows import by_key, delete_in, insert_new, rows_in
from jobcache.store.tables import TextPackRow, TextRow, text_packs, texts

PACK_BYTES = 192 * 1024  # to read one text is to unpack its whole pack, which takes 0.2 ms
PACKS_AT_ONCE = 64
_IDS = select(texts.c.text_id)

type Places = Mapping[str, list[TextRow]]  # by pack


def text_id(text: str) -> str:
    """The id under which a text is stored."""
    return sha256(text)[:32]


def write_texts(db: Connection, bodies: Mapping[str, str]) -> None:
    """Store those of these texts, given by their ids, that the store lacks."""
    known = {row[0] for row in rows_in(db, _IDS, texts.c.text_id, bodies)}
    _pack(db, {key: body.encode() for key, body in bodies.items() if key not in known})


def read_texts(db: Connection, text_ids: Iterable[str]) -> dict[str, str]:
    """These texts by their ids, less any that is not stored."""
    return {key: body.decode() for key, body in unpack(db, locate(db, text_ids))}


def delete_texts(db: Connection, text_ids: Collection[str]) -> None:
    """Delete texts, and pack anew the others that shared their packs, so that no trace of them stays."""
    packs = locate(db, text_ids).keys()
    shared: dict[str, list[TextRow]] = defaultdict(list)
    for row in rows_in(db, select(texts), texts.c.pack_id, packs):
        shared[row.pack_id].append(TextRow(*row))
    for some in batched(shared, PACKS_AT_ONCE, strict=False):
        held = dict(unpack(db, {pack_id: sorted(shared[pack_id], key=_start) for pack_id in some}))
        delete_in(db, texts.c.text_id, held)
        delete_in(db, text_packs.c.pack_id, some)
        _pack(db, {key: body for key, body in held.items() if key not in text_ids})


def locate(db: Connection, text_ids: Iterable[str]) -> Places:
    """Where these texts lie."""
    places = defaultdict(list)
    for place in by_key(db, texts, text_ids).values():
        places[place.pack_id].append(place)
    return places


def unpack(db: Connection, places: Places) -> Iterator[tuple[str, bytes]]:
    """The id and the UTF-8 bytes of each of these texts. Every pack is read once."""
    for some in batched(places, PACKS_AT_ONCE, strict=False):
        for pack_id, pack in by_key(db, text_packs, some).items():
            joined = zstd.decompress(pack.body)
            for place in places[pack_id]:
                yield place.text_id, joined[place.start : place.start + place.size]


def _pack(db: Connection, bodies: Mapping[str, bytes]) -> None:
    packs: dict[str, list[bytes]] = defaultdict(list)
    places, pack_id, start = [], "", PACK_BYTES
    for key, body in bodies.items():
        if start + len(body) >= PACK_BYTES:
            pack_id, start = token_hex(8), 0
        packs[pack_id].append(body)
        places.append(TextRow(key, pack_id, start, len(body)))
        start += len(body)
    compressed = [TextPackRow(key, zstd.compress(b"".join(parts))) for key, parts in packs.items()]
    insert_new(db, text_packs, compressed)
    insert_new(db, texts, places)


def _start(place: TextRow) -> int:
    return place.start
