"""Reading again what was read before: an ad whose list entry is unchanged costs no request."""

import json
import pickle
import time

import httpx
import polars as pl
import pytest

import jobcache
from jobcache import sample
from jobcache.common import cores
from jobcache.device.loop import Device
from jobcache.kit import registry

SITE = "https://jobs.example.com"
MAP = f"{SITE}/sitemap.xml"
ADS = [f"{SITE}/jobs/{n}-baker" for n in range(1000, 1014)]


def publish(sites, edited=(), lastmod=True):
    for url in ADS:
        sites.page(url, title="Cook" if url in edited else "Baker")
    dated = {url: f"<lastmod>2026-12-{20 if url in edited else 10}</lastmod>" * lastmod for url in ADS}
    entries = "".join(f"<url><loc>{url}</loc>{dated[url]}</url>" for url in ADS)
    sites.answers[MAP] = f"<urlset>{entries}</urlset>"
    return MAP


def fetched(sites):
    return [url for url in sites.asked if url in ADS]


def test_only_an_entry_that_changed_is_fetched_and_the_rest_count_as_seen(cache, sites, collect):
    collect(publish(sites))
    seen = cache.ads()["last_seen"].max()
    result = collect(publish(sites, ADS[:1]))
    assert (result.changed, result.unchanged, fetched(sites)) == (1, 13, ADS[:1])
    assert cache.ads()["last_seen"].min() > seen


def test_an_entry_with_no_fingerprint_is_always_fetched(sites, collect):
    collect(publish(sites, lastmod=False))
    assert collect(publish(sites, ADS[:1], lastmod=False)).changed == 1


def test_each_ad_is_read_whole_once_a_week(sites, collect, clock):
    collect(publish(sites))
    sites.page(ADS[3], title="Cook")
    days = []
    for clock.days in range(1, 8):
        days.append((collect(MAP).changed, fetched(sites)))
    assert sorted(url for _, urls in days for url in urls) == ADS
    assert sum(changed for changed, _ in days) == 1
    assert max(len(urls) for _, urls in days) < len(ADS) / 2


def test_an_option_reads_everything_whole(sites, collect):
    collect(publish(sites))
    sites.page(ADS[3], title="Cook")
    assert (collect(MAP, whole=True).changed, sorted(fetched(sites))) == (1, ADS)


@pytest.mark.parametrize("mishap", ["killed", "failed"])
def test_a_run_that_ends_between_the_list_and_the_ad_hides_no_change(cache, sites, collect, mishap):
    collect(publish(sites))
    publish(sites, ADS[:1])
    if mishap == "failed":
        sites.answers[ADS[0]] = 403
        assert collect(MAP).failed == 1
    else:
        device = Device(cache.broker.start_run([MAP], budgets=False), sites.transport)
        stop_after_the_list(device)
    assert collect(publish(sites, ADS[:1])).changed == 1


def stop_after_the_list(device):
    def die(*_):
        raise SystemExit

    with pytest.raises(SystemExit):
        device.run(until_idle=True, progress=die)


def test_a_board_s_unchanged_ads_are_parsed_again_only_by_a_newer_adapter(
    cache, sites, collect, clock, monkeypatch
):
    adapter, parsed = registry.adapters()["greenhouse"], []
    parse_entry = adapter.parse_entry
    monkeypatch.setattr(
        adapter, "parse_entry", lambda entry, at: parsed.append(entry) or parse_entry(entry, at)
    )
    collect(board := sites.greenhouse("acme", range(5)))
    clock.days = 20
    (url,) = (url for url in sites.answers if "greenhouse" in url)
    listed = json.loads(sites.answers[url])
    listed["jobs"][0]["title"] = "Cook"
    sites.answers[url] = json.dumps(listed)
    assert (collect(board).changed, len(parsed)) == (1, 5 + 1)
    newer = adapter.spec.model_copy(update={"version": "99"})
    monkeypatch.setitem(vars(adapter), "spec", newer)
    cache.broker.specs["greenhouse"] = newer
    assert (collect(board).unchanged, len(parsed)) == (5, 5 + 1 + 5)


def test_an_etag_that_stands_still_hides_no_edit_that_the_list_shows(sites, collect):
    for title, changed in [("Baker", 0), ("Cook", 3)]:
        board = sites.greenhouse("acme", range(3), title=title)
        ((url, body),) = sites.answers.items()
        sites.answers[url] = lambda _, body=body: httpx.Response(200, text=body, headers={"etag": '"1"'})
        assert collect(board).changed == changed


def test_two_cores_store_the_same_ads_and_roles_as_one(tmp_path, monkeypatch):
    def collected(count):
        monkeypatch.setenv("JOBCACHE_CORES", str(count))
        with jobcache.open(tmp_path / f"{count}.db") as cache:
            cache.collect(sample.SOURCES[:4], sample.transport(1))
            return cache.ads().drop(pl.selectors.datetime(), "days_open").sort("ad_id")

    def always_helped(self, function, *arguments):
        """Wait for the helper, so that the test doesn't depend on how soon it starts."""
        with self._lock:
            self._helpers = self._helpers or [cores._Helper(pickle.dumps((int, ())))]
        while not self._helpers[0].has_room:
            time.sleep(0.01)
        return submit(self, function, *arguments)

    alone, submit = collected(1), cores.Cores.submit
    monkeypatch.setattr(cores.Cores, "submit", always_helped)
    monkeypatch.setattr(cores, "_settle", None)  # nothing may fall back on this process
    monkeypatch.setattr(cores, "_BACKLOG", 1_000)
    helped = collected(2)
    assert alone.height > 50
    assert [name for name in alone.columns if not alone[name].equals(helped[name])] == []
