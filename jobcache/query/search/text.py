"""The full-text index. It is a cache: one that is lost, damaged or can't be written is built again.

The index holds its own position in the change log as one more document. So a commit moves the words and the
position together, and a kill can't leave one without the other.
"""

import math
import os
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import batched
from pathlib import Path

import polars as pl
from sqlalchemy import Connection
from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder, Searcher

from jobcache.query.folder import cache_folder
from jobcache.query.frames import key_of
from jobcache.query.search.words import ANALYZER, Phrase, Wanted, prepared, spellings
from jobcache.query.texts import load_texts
from jobcache.store import Store
from jobcache.store.history import log
from jobcache.store.history.log import Position
from jobcache.store.history.states import all_ad_ids, read_states
from jobcache.store.migrations import REVISIONS

FORMAT = 1  # raise it when the schema or the words change
WEIGHTS = {"title": 4.0, "about": 2.0, "description": 1.0}
TELLING_WORDS = 30  # So many words stand for the given ads when similar ones are looked for.

_ABOUT = ("organization", "location", "locality", "region", "remote")
_INDEXED = frozenset({"title", "description", "country_code", "annotation", *_ABOUT})
_POSITION_KEY = -1
_BATCH_ADS = 2_000
_WRITER_BYTES = 128_000_000
_THREADS = max(1, min(3, (os.process_cpu_count() or 1) - 1))  # one more prepares the texts
_LOCK_SECONDS = 900  # another process may be indexing a million ads

_builder = SchemaBuilder().add_integer_field("key", indexed=True, fast=True)
_builder.add_text_field("position", stored=True, tokenizer_name="raw")
for _name in WEIGHTS:
    _builder.add_text_field(_name, tokenizer_name="words")
_SCHEMA = _builder.build()


class TextIndex:
    """One store's index. Only one thread at a time may call `searcher`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = cache_folder(store) / f"search.{FORMAT}.{REVISIONS[-1]}"
        self._in_memory: Index | None = None
        self._latest: tuple[Position, Searcher] | None = None

    def searcher(self, needed: Position) -> Searcher:
        """A view of the index that is at least as new as this position."""
        if not self._latest or self._latest[0] != needed:
            self._latest = needed, self._from_disk(needed) or self._from_memory(needed)
        return self._latest[1]

    def discard(self) -> None:
        """Delete an index that has proved to be damaged."""
        self._latest = None
        shutil.rmtree(self._folder, ignore_errors=True)

    def _from_disk(self, needed: Position) -> Searcher | None:
        for _ in range(0 if self._in_memory else 2):
            try:
                self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._folder.mkdir(exist_ok=True)
                for outdated in {*self._folder.parent.glob("search.*")} - {self._folder}:
                    shutil.rmtree(outdated, ignore_errors=True)
                return self._caught_up(_opened(self._folder), needed)
            except OSError, ValueError:  # tantivy raises ValueError for every failure.
                self.discard()
        return None

    def _from_memory(self, needed: Position) -> Searcher:
        self._in_memory = self._in_memory or _opened(None)
        return self._caught_up(self._in_memory, needed)

    def _caught_up(self, index: Index, needed: Position) -> Searcher:
        if _position(index) != needed:
            writer = _writer(index)
            try:
                # Read only now, so that this view is no older than another writer's.
                with self._store.read() as db:
                    self._update(db, writer, _position(index))
            finally:
                writer.wait_merging_threads()  # this gives up the lock, and drops what was not committed
            index.reload()
        return index.searcher()

    def _update(self, db: Connection, writer: IndexWriter, position: Position | None) -> None:
        head = log.head(db)
        if position == head:
            return
        if position and log.holds(db, position):
            ad_ids = sorted(_reworded(db, position.seq))
            for key in (_POSITION_KEY, *map(key_of, ad_ids)):
                writer.delete_documents_by_term("key", key)
        else:
            ad_ids = all_ad_ids(db)
            writer.delete_documents_by_query(Query.all_query())
        for some in batched(ad_ids, _BATCH_ADS, strict=False):
            for line in _searchable(self._store, db, some).write_ndjson().split("\n")[:-1]:
                writer.add_json(line)
        marker = Document(position=f"{head.seq} {head.token}")
        marker.add_integer("key", _POSITION_KEY)
        writer.add_document(marker)
        writer.commit()


def matching(wanted: Wanted, least: int) -> Query:
    """Ads with every phrase, no exclusion, and at least this many of the words."""
    clauses = [(Occur.Must, _anywhere(phrase)) for phrase in wanted.phrases]
    if wanted.words:
        words = [(Occur.Should, _anywhere((word,))) for word in wanted.words]
        clauses.append((Occur.Must, Query.boolean_query(words, least)))
    return Query.boolean_query(clauses + [(Occur.MustNot, _anywhere(phrase)) for phrase in wanted.excluded])


def any_of(phrases: Iterable[Phrase]) -> Query:
    """Ads with one of these phrases."""
    return Query.boolean_query([(Occur.Should, _anywhere(phrase)) for phrase in phrases])


def like(searcher: Searcher, examples: pl.DataFrame) -> Query:
    """Ads with the words that tell most about these examples, of the words that other ads have too."""
    counts, holders = Counter[str](), Counter[str]()
    for title, description in zip(
        prepared(examples["title"]), prepared(examples["description"]), strict=True
    ):
        words = ANALYZER.analyze(title) * 8 + ANALYZER.analyze(description)
        counts.update(words)
        holders.update(set(words))
    weights = {}
    for word, count in counts.items():
        having = sum(searcher.doc_freq(name, word) for name in WEIGHTS)
        if having > holders[word]:
            weights[word] = math.sqrt(count * holders[word]), math.log1p(searcher.num_docs / having)
    telling = sorted(weights, key=lambda word: -math.prod(weights[word]))[:TELLING_WORDS]
    return Query.boolean_query(
        [(Occur.Should, Query.boost_query(_anywhere((word,)), weights[word][0])) for word in telling]
    )


def among(query: Query, keys: Sequence[int]) -> Query:
    """A query that finds only the ads with these keys."""
    return query.and_must_match(Query.const_score_query(Query.term_set_query(_SCHEMA, "key", keys), 0))


def hits(searcher: Searcher, query: Query, count: int | None = None) -> pl.DataFrame:
    """The `key` and `score` of the best ads, or of all that match."""
    if count is None:
        count = searcher.search(query, 1).count  # type: ignore[attr-defined]
    found = searcher.search(query, max(1, min(count, searcher.num_docs)), count=False).hits
    keys = searcher.fast_field_values("key", [address for _, address in found])
    return pl.DataFrame(
        [keys, [score for score, _ in found]], {"key": pl.Int64, "score": pl.Float32}, orient="col"
    )


def _anywhere(phrase: Phrase) -> Query:
    """A word or a phrase in any field. Only the last word of a phrase may differ by its plural."""
    options = [
        Query.boost_query(
            Query.phrase_query(_SCHEMA, name, [*phrase[:-1], last])
            if phrase[1:]
            else Query.term_query(_SCHEMA, name, last, "freq"),
            weight
            if last == phrase[-1]
            else weight / 2,  # a rare spelling must not outrank the one asked for
        )
        for name, weight in WEIGHTS.items()
        for last in spellings(phrase[-1])
    ]
    return Query.disjunction_max_query(options, 0.3)


def _opened(folder: Path | None) -> Index:
    index = Index(_SCHEMA, str(folder) if folder else None)
    index.register_tokenizer("words", ANALYZER)
    index.config_reader("manual")
    return index


def _position(index: Index) -> Position | None:
    index.reload()
    searcher = index.searcher()
    for _, address in searcher.search(Query.term_query(_SCHEMA, "key", _POSITION_KEY), 1).hits:
        seq, token = searcher.doc(address)["position"][0].split()
        return Position(int(seq), token)
    return None


def _writer(index: Index) -> IndexWriter:
    """An index has one writer at a time. The system frees the lock of a process that was killed."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return index.writer(_WRITER_BYTES, _THREADS)
        except ValueError as error:
            if "LockBusy" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _reworded(db: Connection, seq: int) -> set[str]:
    """The ads that came or went after this row of the log, or whose indexed words may have changed."""
    entries: Iterator[log.Entry] = (entry for _, some in log.entries_after(db, seq) for entry in some)
    return {
        entry.ad_id
        for entry in entries
        if entry.undo is None or "url" in entry.undo or not _INDEXED.isdisjoint(entry.undo)
    }


def _searchable(store: Store, db: Connection, ad_ids: Iterable[str]) -> pl.DataFrame:
    rows = []
    for ad_id, state in read_states(db, ad_ids).items():
        about = [state.get(name) for name in _ABOUT]
        about += [_country_name(state.get("country_code")), state.get("annotation", {}).get("search_text")]
        rows.append(
            (key_of(ad_id), state.get("title"), " ".join(filter(None, about)), state.get("description"))
        )
    frame = pl.DataFrame(rows, {"key": pl.Int64} | dict.fromkeys(WEIGHTS, pl.String), orient="row")
    frame = frame.with_columns(load_texts(store, frame["description"]))
    return frame.with_columns(prepared(frame[name]) for name in WEIGHTS)


@cache
def _country_name(code: str | None) -> str | None:
    import pycountry

    country = code and pycountry.countries.get(alpha_2=code)
    return getattr(country, "common_name", country.name) if country else code
