from random import Random

import pytest

from jobcache.api.cache import Cache
from jobcache.contract import BadInput
from jobcache.query.search import text
from tests.enrich.ads import ad, prose

PIPELINES = "You build pipelines with Python, Airflow and Spark, and model our warehouse."


@pytest.fixture
def cache(local):
    local.publish(
        ad(description=PIPELINES, country_code="DE", salary_min=6000, salary_period="month"),
        ad(description=PIPELINES, country_code="DE"),
        ad(
            title="Sr. Data Engineer",
            organization="Zenith",
            location="München",
            description="Experience with Python pipelines.",
        ),
        ad(title="Cook", description="Feed our data engineers in Berlin.", employment_type=["part_time"]),
        ad(title="C++ Developer", location="Zürich", description=prose(3), posted_at="2026-12-01"),
        ad(title="データエンジニア", location="Tokyo", description="東京で働きます。", language="ja"),
    )
    return Cache(local.broker.store)


def titles(found):
    return found["title"].to_list()


def test_titles_rank_first_and_each_role_shows_once(cache):
    found = cache.search("data engineer berlin")
    assert found.select("title", "ads").rows() == [("Data Engineer", 2), ("Cook", 1)]
    assert found["description"][0] == PIPELINES
    assert titles(cache.search("data engineer", limit=1)) in (["Data Engineer"], ["Sr. Data Engineer"])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("ZURICH", ["C++ Developer"]),
        ("c++", ["C++ Developer"]),
        ("senior munich", ["Sr. Data Engineer"]),
        ("東京", ["データエンジニア"]),
        ("airflow pipeline wizard", ["Data Engineer"]),
        ("astronaut berlin", []),
        ('"data engineer" -cook -"sr data"', ["Data Engineer"]),
        ("“our data engineer”", ["Cook"]),
        ('"engineer data"', []),
        ("python -airflow", ["Sr. Data Engineer"]),
        ("-data -c++", ["データエンジニア"]),
        ("airflow-spark", ["Data Engineer"]),
        ("'\" (* \\", []),
    ],
)
def test_words_match_as_people_type_them(cache, query, expected):
    assert titles(cache.search(query)) == expected


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"country_code": "de"}, ["Data Engineer"]),
        ({"country_code": "Germany"}, ["Data Engineer"]),
        ({"employment_type": ["part_time", "contract"]}, ["Cook"]),
        ({"skills": {"AIRFLOW", "Cobol"}}, ["Data Engineer"]),
        ({"skills": "Cobol"}, []),
        ({"min_salary": 70000}, ["Data Engineer"]),
        ({"min_salary": 80000}, []),
        ({"near": "Augsburg", "within_km": 70}, ["Sr. Data Engineer"]),
        ({"near": "Augsburg, Germany", "within_km": 40}, []),
        ({"near": (47.4, 8.5)}, ["C++ Developer"]),
        ({"near": "47.4, 8.5"}, ["C++ Developer"]),
        ({"first_seen_after": "2027-01-15", "language": "ja"}, ["データエンジニア"]),
        ({"first_seen_after": "2027-01-16"}, []),
        ({"posted_after": "2026-11-30"}, ["C++ Developer"]),
        ({"seniority": "senior", "skills": "python", "remote": None}, ["Sr. Data Engineer"]),
    ],
)
def test_filters(cache, filters, expected):
    assert titles(cache.search("", **filters)) == expected


def test_bad_input_is_named(cache):
    for cause, call in {
        "country_code": lambda: cache.search("cook", country="DE"),
        "min_salary": lambda: cache.search("cook", min_salary="plenty"),
        "onsite, hybrid, remote, not True": lambda: cache.search("cook", remote=True),
        "no country": lambda: cache.search("cook", country_code="Narnia"),
        "needs a place": lambda: cache.search("cook", within_km=5),
        "limit": lambda: cache.search("cook", limit=0),
        "1,000 characters": lambda: cache.search("a" * 1001),
        "no ad 'ad_x'": lambda: cache.similar("ad_x"),
    }.items():
        with pytest.raises(BadInput, match=cause):
            call()


def test_similar_ads_and_recommendations_leave_out_their_own_roles(cache, local):
    liked = [local.row(number)["ad_id"] for number in (0, 2)]
    assert titles(cache.similar(liked[0]))[0] == "Sr. Data Engineer"
    assert titles(cache.recommend(liked)) == ["Cook"]
    assert titles(cache.recommend([])) == []


def test_the_index_follows_the_store_and_reads_only_what_changed(cache, local, monkeypatch):
    assert titles(cache.search("feed")) == ["Cook"]
    indexed, read = [], text.read_states
    monkeypatch.setattr(
        text, "read_states", lambda db, ad_ids: indexed.append(len(ad_ids)) or read(db, ad_ids)
    )
    local.pages[local.url(3)]["description"] = "Bake bread."
    del local.pages[local.url(4)]
    local.collect()
    assert (titles(cache.search("feed")), titles(cache.search("bread"))) == ([], ["Cook"])
    assert (titles(cache.search("c++")), titles(cache.search("c++", status=None))) == ([], ["C++ Developer"])
    assert indexed == [1]


def test_an_empty_store_finds_nothing(local):
    assert Cache(local.broker.store).search("cook").is_empty()


def test_no_query_breaks_the_search(cache):
    random = Random(0)
    pieces = [
        '"',
        "-",
        " ",
        " ",
        "data",
        "cook",
        "c++",
        "東",
        "é",
        "\0",
        "\ud800",
        "*",
        "title:",
        "OR",
        "x" * 120,
    ]
    for _ in range(40):
        query = "".join(random.choices(pieces, k=random.randrange(8)))
        assert cache.search(query)["role_id"].is_unique().all()
        assert "Cook" not in titles(cache.search(f"{query.replace('"', '')} -cook"))
