import httpx
import pytest

from jobcache.device.env import open_env
from jobcache.kit import Entry, ListAdapter, Page, fetch_document, registry, rows_in
from jobcache.kit.base import xmlstream
from jobcache.kit.base.fingerprints import fingerprint, shared_facts

JOB = {"title": "Baker", "tags": ["a", "b"], "postedOn": "Heute", "viewCount": 3, "created_at": "2027-01-02"}
FEED = "https://jobs.example/jobs.rss"


@pytest.mark.parametrize("noise", [{"postedOn": "Vor 30+ Tagen"}, {"viewCount": 90}, {"tags": ["b", "a"]}])
def test_noise_leaves_a_fingerprint_as_it_was(noise):
    assert fingerprint(dict(reversed((JOB | noise).items()))) == fingerprint(JOB)


@pytest.mark.parametrize(
    "edit",
    [{"title": "Baker \ud83d"}, {"created_at": "2027-01-03"}, {"tags": ["a"]}, {"application": "Call"}],
)
def test_an_edit_changes_a_fingerprint(edit):
    assert fingerprint(JOB | edit) != fingerprint(JOB)


@pytest.mark.parametrize(
    ("key", "before", "after"),
    [
        ("posted", "05/01/27", "06/01/27"),
        ("published", "true", "false"),
        ("days", 5, 4),
        ("rank", 2, 3),
        ("paragraphs", ["a" * 99, "b" * 99], ["b" * 99, "a" * 99]),
    ],
)
def test_what_only_looks_like_noise_counts(key, before, after):
    assert fingerprint({key: before}) != fingerprint({key: after})


@pytest.mark.parametrize("key", ["country", "accountName", "home_page_url"])
def test_a_list_s_facts_count_whatever_their_names_hold(key):
    assert shared_facts({key: "a", "lastBuildDate": "Mon"}) == {key: "a"}


def test_a_row_that_is_the_whole_ad_counts_with_its_attributes():
    class Rows(ListAdapter):
        id, label, homepage, patterns = "rows", "Rows", "https://jobs.example", (r"https://jobs\.example/",)

        def page(self, at, env, cursor):
            return Page([Entry(row.link(), row) for row in rows_in(fetch_document(env, at.url), "ul", "li")])

    def fingerprints(day):
        page = f'<ul><li><a href="/7">Baker</a><time datetime="2027-01-{day}">soon</time></li></ul>'
        env = open_env(FEED, httpx.MockTransport(lambda request: httpx.Response(200, html=page)))
        return Rows().discover(FEED, env).fingerprints

    assert fingerprints(11) == fingerprints(11) != fingerprints(12)


def test_a_list_s_name_counts_but_not_its_other_rows():
    board = {"name": "Acme", "jobs": [1], "total": 1}
    assert shared_facts(board) == shared_facts(board | {"jobs": [1, 2], "total": 2})
    assert shared_facts(board) != shared_facts(board | {"name": "Acme Ltd"})


def read_feed(*items):
    body = f"<rss><channel>{''.join(f'<item>{item}</item>' for item in items)}</channel></rss>"
    env = open_env(FEED, httpx.MockTransport(lambda request: httpx.Response(200, text=body)))
    feed = registry.adapters()["feed"]
    found = feed.discover(FEED, env)
    return found, {url: feed.observe(url, env).values["title"] for url in found.urls}


def item(number, link="https://jobs.example/careers", guid=True):
    return f"<title>Job {number}</title><link>{link}</link>" + f"<guid>j{number}</guid>" * guid


@pytest.mark.parametrize("guid", [True, False])
def test_jobs_that_share_a_link_keep_their_own_addresses_in_any_order(guid):
    items = [item(number, guid=guid) for number in (1, 2, 3, 1)]
    titles = read_feed(*items)[1]
    assert sorted(titles.values()) == ["Job 1", "Job 2", "Job 3"]
    assert read_feed(*items[1:3])[1].items() <= titles.items()


def test_a_long_feed_reads_the_same_when_its_ads_wait_on_disk(monkeypatch):
    text = f"<description>{'We bake bread. ' * 50}</description>"
    items = [item(number, f"https://jobs.example/{number}") + text for number in range(3)]
    found, titles = read_feed(*items)
    assert found.job_ids == ["j0", "j1", "j2"] and len(set(found.fingerprints)) == 3
    monkeypatch.setattr(xmlstream, "HELD_LENGTH", 1)
    assert read_feed(*items) == (found, titles)
