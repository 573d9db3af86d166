"""The user's own key goes into a header for the source's host, and nowhere else."""

import httpx
import pytest

import jobcache
from jobcache.contract import TaskFailure
from jobcache.device.env import open_env
from jobcache.kit import API_KEY
from jobcache.kit.recording import Recorder, Replay
from jobcache.lab.workbench import Workbench
from tests.adapters.support import serving

KEY = "k3y-0f-the-user"
FEED = "https://pam-stilling-feed.nav.no/api/v1/feed"
AD = "https://arbeidsplassen.nav.no/stillinger/stilling/ab-12"


def nav(request):
    """It repeats the key in its answers, as a careless service might."""
    assert KEY not in str(request.url)
    if request.headers.get("authorization") != f"Bearer {KEY}":
        return 401
    if "feedentry" in request.url.path:
        return {"status": "ACTIVE", "ad_content": {"title": "Kokk", "description": f"<p>Read by {KEY}</p>"}}
    return {"caller": KEY, "items": [{"_feed_entry": {"uuid": "ab-12", "status": "ACTIVE"}}]}


def test_a_key_reads_the_source_and_is_in_no_ad_summary_or_recording(tmp_path):
    with Recorder(tmp_path / "nav.har", serving(nav)) as recorder, jobcache.open(tmp_path / "a.db") as cache:
        collected = cache.collect([f"{FEED}?api_key={KEY}"], transport=recorder)
        ads = cache.ads()
        shown = repr([list(collected), ads.to_dicts(), cache.explain(ads["ad_id"][0])])
    assert ads.select("url", "title").rows() == [(AD, "Kokk")]
    assert KEY not in shown + (tmp_path / "nav.har").read_text()
    assert jobcache.discover(FEED, transport=Replay(tmp_path / "nav.har")) == [AD]


def test_a_fixture_and_its_recording_hold_no_key(tmp_path):
    bench = Workbench(tmp_path / "nav.har", live=True, fixtures=tmp_path, transport=serving(nav))
    assert bench.save("nav", "open", AD, source=f"{FEED}?api_key={KEY}").result["outcome"] == "ad"
    assert not [path for path in tmp_path.rglob("*.*") if KEY in path.read_text()]


def test_a_key_in_a_feeds_address_and_links_is_not_recorded(tmp_path):
    def feed(request):
        link = f"https://acme.example/jobs/1?key={request.url.params['key']}"
        return f"<rss><channel><item><title>Cook</title><link>{link}</link></item></channel></rss>"

    source = f"https://acme.example/jobs.rss?key={KEY}"
    with Recorder(tmp_path / "feed.har", serving(feed)) as recorder:
        urls = jobcache.discover(source, transport=recorder)
    assert KEY not in (tmp_path / "feed.har").read_text()
    assert jobcache.discover(source, transport=Replay(tmp_path / "feed.har")) == urls


def test_without_a_key_the_error_says_how_to_give_one():
    with pytest.raises(TaskFailure, match=r"\?api_key=") as raised:
        jobcache.discover(FEED, transport=serving(nav))
    assert raised.value.code == "needs_token"


def test_a_key_goes_to_no_other_host_even_by_a_redirect():
    sent = {}

    def answer(request):
        sent[str(request.url)] = request.headers.get("x-key")
        return (
            httpx.Response(302, headers={"location": "https://b.example/"})
            if "a." in request.url.host
            else {}
        )

    env = open_env("https://a.example/jobs", serving(answer), f"api_key={KEY}")
    for url in ("https://a.example/jobs", "http://a.example/jobs", "https://c.example/"):
        env.fetch(url, headers={"X-Key": API_KEY})
    assert {url for url, key in sent.items() if key} == {"https://a.example/jobs"}
    assert (len(sent), sent["https://a.example/jobs"]) == (4, KEY)
