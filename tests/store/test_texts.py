"""Texts in compressed packs."""

from compression import zstd

from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, select

from jobcache.store import Store, tables
from jobcache.store.texts import PACK_BYTES, delete_texts, read_texts, text_id, write_texts

TEXTS = st.builds(
    lambda text, times: text * times, st.text(max_size=9), st.sampled_from([1, PACK_BYTES // 8])
)


def test_what_is_written_is_read_back_once_and_what_is_deleted_leaves_no_trace(store_url):
    with Store(store_url) as store:

        @settings(max_examples=20)
        @given(st.lists(st.lists(TEXTS, max_size=5), max_size=3), st.randoms())
        def check(batches, random):
            kept = {}
            for batch in batches:
                kept |= (bodies := {text_id(text): text for text in batch})
                store.write(lambda db, bodies=bodies: write_texts(db, bodies))
            asked, doomed = list(kept), set(random.sample(sorted(kept), len(kept) // 2))
            store.write(lambda db: delete_texts(db, doomed))
            with store.read() as db:
                found, packs = read_texts(db, asked), db.scalars(select(tables.text_packs.c.body)).all()
            store.write(lambda db: [db.execute(delete(each)) for each in (tables.texts, tables.text_packs)])
            assert found == {key: text for key, text in kept.items() if key not in doomed}
            assert sum(len(zstd.decompress(pack)) for pack in packs) == len("".join(found.values()).encode())

        check()
