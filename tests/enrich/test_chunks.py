from hypothesis import given
from hypothesis import strategies as st

from jobcache.enrich.chunks import MAX_LENGTH, chunks
from tests.enrich.ads import prose


def test_an_edit_changes_only_its_own_paragraphs_chunks():
    first, second = prose(1, 200), prose(2, 200)
    texts = (f"{first}\n\n{second}", f"New words. {first}\n\n{second}")
    before, after = ({text[start:end] for start, end in chunks(text)} for text in texts)
    assert {chunk for chunk in before if chunk in second} <= after


@given(st.lists(st.text("ab .\n。", max_size=400), max_size=6).map("".join))
def test_chunks_are_in_order_and_fit_the_model(text):
    edges = [edge for span in chunks(text) for edge in span]
    assert edges == sorted(edges)
    assert all(0 < end - start <= MAX_LENGTH for start, end in chunks(text))
