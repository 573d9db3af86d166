import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobcache.enrich.annotate import annotate
from jobcache.enrich.chunks import MAX_LENGTH, chunks
from jobcache.enrich.coding.facets import classify, skills
from tests.enrich.ads import prose


@pytest.mark.parametrize(
    ("title", "seniority", "family"),
    [
        ("Sr. Data Engineer", "senior", "data"),
        ("Staff Software Engineer", "principal", "software"),
        ("Staff Nurse", None, "health"),
        ("Werkstudent Buchhaltung (m/w/d)", "intern", "finance"),
        ("Développeur Java confirmé H/F", "mid", "software"),
        ("Senior Director, Marketing", "director", "marketing"),
        ("Account Executive, Mid-Market", None, "sales"),
        ("Technical Recruiter", None, "people"),
        ("Data Entry Clerk", None, "administration"),
        ("Assistant to the CEO", None, "administration"),
        ("Software Engineer, Data Platform", None, "software"),
        ("Chief Operating Officer", "executive", "operations"),
        ("Nursery Teacher", None, "education"),
        ("Astronaut", None, None),
    ],
)
def test_a_title_gives_its_seniority_and_family(title, seniority, family):
    assert classify(title) == (seniority, family)


def test_skills_are_found_by_any_spelling_but_not_in_everyday_words():
    text = (
        "Go the extra mile and excel at k8s, POSTGRES, C++/C#, Node.js and machine learning. React is a plus."
    )
    assert skills(text) == ["C#", "C++", "Kubernetes", "Machine learning", "Node.js", "PostgreSQL", "React"]


def test_an_ad_is_put_on_the_map_and_can_be_found_by_its_citys_english_name():
    facets = annotate({"title": "Koch", "location": "München"})["annotations"][0]["value"]
    assert (round(facets["latitude"]), round(facets["longitude"])) == (48, 12)
    assert "munich" in facets["search_text"]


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
