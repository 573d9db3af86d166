"""Record once from a site on loopback, and replay without it."""

import gzip
import json

import pytest
from click.testing import CliRunner

import jobcache
from jobcache.cli import main
from jobcache.contract import BadInput, TaskFailure
from jobcache.kit import recording
from jobcache.lab.workbench import Workbench
from tests.device.sites import job_page


@pytest.fixture
def har(tmp_path):
    return tmp_path / "recordings/site.har"


def xml_list(site, count):
    jobs = (f"<job><title>Cook {n}</title><url>{site.url}/jobs/{n}</url></job>" for n in range(count))
    return f"<source>{''.join(jobs)}</source>".encode()


def test_a_page_is_fetched_once_and_each_result_says_from_where(site, har):
    site.pages["/a"] = job_page("Baker")
    live = Workbench(har, live=True)
    results = [live.fetch(f"{site.url}/a") for _ in range(2)]
    results += [Workbench(har, live=again).fetch(f"{site.url}/a") for again in (True, False)]
    assert [repr(result).split()[0] for result in results] == ["Live:", "Replayed", "Replayed", "Replayed"]
    assert site.paths == ["/robots.txt", "/a"]
    site.pages["/a"] = job_page("Head Baker")
    live.forget(f"{site.url}/a")
    assert live.fetch(f"{site.url}/a").title == "Head Baker"


def test_nothing_is_fetched_unless_live(site, har):
    with pytest.raises(BadInput, match="live=True"):
        Workbench()
    with pytest.raises(BadInput, match=r"no recording at .*site\.har"):
        Workbench(har)
    site.pages["/jobs/1"] = site.pages["/about"] = "Hello"
    for path in site.pages:
        Workbench(har, live=True).fetch(site.url + path)
    with pytest.raises(TaskFailure) as miss:
        Workbench(har).fetch(f"{site.url}/jobs/2")
    for part in (f"{site.url}/jobs/2 is not in {har}", f"closest: {site.url}/jobs/1", "live=True"):
        assert part in str(miss.value)
    assert "/jobs/2" not in site.paths


@pytest.mark.parametrize(
    "body", ["Grüße".encode(), "Grüße".encode("latin-1"), bytes(range(256)), b""], ids=len
)
def test_a_body_is_kept_decoded_and_exact_and_without_cookies(site, har, body):
    headers = {"content-encoding": "gzip", "set-cookie": "visitor=v1s1t0r"}
    site.pages["/a"] = (200, headers, gzip.compress(body))
    for bench in (lambda: Workbench(har, live=True), lambda: Workbench(har)):
        assert bench().fetch(f"{site.url}/a", headers={"x-api-key": "k3y"}).response.body == body
    assert json.loads(har.read_bytes())["log"]["entries"][-1]["response"]["content"]["size"] == len(body)
    assert b"v1s1t0r" not in har.read_bytes()
    assert b"k3y" not in har.read_bytes()


def test_an_outage_is_asked_about_again_and_never_saved_as_a_fixture(site, har, tmp_path):
    bench, url = Workbench(har, live=True, fixtures=tmp_path), f"{site.url}/a"
    site.pages["/a"] = (503, {}, "")
    with pytest.raises(TaskFailure, match="503"):
        bench.save("page", "open", url)
    site.pages["/a"] = job_page("Baker")
    assert not bench.save("page", "open", url).changes


def test_robots_txt_binds_a_recording_and_its_replay(site, har):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    assert Workbench(har, live=True).observe(None, f"{site.url}/a").outcome == "robots"
    assert Workbench(har).observe(None, f"{site.url}/a").outcome == "robots"


def test_a_list_that_broke_off_replays_as_cut_short(site, har):
    body, source = xml_list(site, 2_000), f"{site.url}/jobs.xml"

    def half(request):
        request.close_connection = True
        return 200, {"content-length": len(body)}, body[: len(body) * 3 // 4]

    site.pages["/jobs.xml"] = half
    live, replayed = Workbench(har, live=True).discover(None, source), Workbench(har).discover(None, source)
    assert live.urls
    assert (replayed.urls, replayed.answer.complete) == (live.urls, False)


def test_a_recording_stops_at_its_limit(site, har, monkeypatch):
    monkeypatch.setattr(recording, "MAX_RECORDED_BYTES", 1_000)
    site.pages["/a"] = "x" * 2_000
    with pytest.raises(TaskFailure, match="A recording holds at most"):
        Workbench(har, live=True).fetch(f"{site.url}/a")


def test_collect_replays_what_it_recorded_even_from_a_source_that_was_unchanged(site, har, tmp_path):
    def tagged(request):
        unchanged = request.headers["if-none-match"] == '"1"'
        return (304, {}, "") if unchanged else (200, {"etag": '"1"'}, job_page("Baker")[2])

    def collect(store, *options):
        sources = [f"{site.url}/jobs.xml", f"{site.url}/baker"]
        result = CliRunner().invoke(main, ["collect", *sources, "--store", str(tmp_path / store), *options])
        assert result.exit_code == 0, result.output
        with jobcache.open(tmp_path / store) as cache:
            return sorted(cache.ads().select("ad_id", "title", "description").rows())

    site.pages = {"/jobs.xml": xml_list(site, 3), "/baker": tagged}
    collect("live.db")
    live, asked = collect("live.db", "--record", str(har)), len(site.requests)
    assert collect("replayed.db", "--replay", str(har)) == live
    assert (len(live), len(site.requests)) == (4, asked)
