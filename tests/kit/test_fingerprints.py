import httpx
import pytest

from jobcache.device.env import open_env
from jobcache.kit import registry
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


def test_a_long_feed_reads_the_same_when_its_ads_wait_compressed(monkeypatch):
    text = f"<description>{'We bake bread. ' * 50}</description>"
    items = [item(number, f"https://jobs.example/{number}") + text for number in range(3)]
    found, titles = read_feed(*items)
    assert found.job_ids == ["j0", "j1", "j2"] and len(set(found.fingerprints)) == 3
    monkeypatch.setattr(xmlstream, "UNPACKED_RECORDS", 1)
    assert read_feed(*items) == (found, titles)
