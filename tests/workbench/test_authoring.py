"""What the workbench catches for an author, and what it takes as a recording."""

import pytest
from click.testing import CliRunner

import jobcache
from jobcache.cli.scrape import command as scrape
from jobcache.contract import BadInput
from jobcache.kit import BoardAdapter, Entry, Page, ParsedAd, fetch_document, fetch_json, rows_of
from jobcache.kit.recording import Replay
from jobcache.lab.workbench import EXAMPLE_RECORDING, Workbench
from tests.adapters.support import serving
from tests.support import ROOT

SITE = "https://acme.example"
AD = b"<h1>Cook</h1><dl><dt>Pay</dt><dd>Fair</dd><dt>Town</dt><dd>Graz</dd></dl>"
FIRST_PAGE = b'{"total": 40, "jobs": [{"id": 1}, {"id": 2}]}'


class Acme(BoardAdapter):
    id = "acme"
    patterns = (SITE,)
    ad_key = r"/job/(\d+)"
    town = "label=Town"

    def page(self, at, env, cursor):
        answer = fetch_json(env, f"{SITE}/api", json={"page": cursor.number})
        entries = [Entry(f"{SITE}/job/{job['id'].text}", job) for job in rows_of(answer["jobs"])]
        return Page(entries, answer["total"].number, more=True)

    def parse_ad(self, at, env):
        ad = ParsedAd()
        ad.select(fetch_document(env, at.url, "closed"), title="h1", locality=self.town)
        return ad


@pytest.fixture
def live(tmp_path):
    def answer(request):
        return {"/api": FIRST_PAGE, "/job/1": AD}.get(request.url.path)

    bench = Workbench(tmp_path / "acme.har", live=True, fixtures=tmp_path, transport=serving(answer))
    bench.save(Acme, "open", f"{SITE}/job/1")
    bench.save(Acme, "gone", f"{SITE}/job/9")
    return bench


def test_the_check_fails_until_the_list_code_has_run(live):
    class Broken(Acme):
        def page(self, at, env, cursor):
            return 1 / 0

    assert live.check(Acme).failed == ["lists"]
    saved = live.save(Acme, "list", source=SITE, pages=1)
    assert len(saved.fixture.meta.responses) == 1
    assert live.check(Acme)
    assert "lists" in live.check(Broken).failed


def test_a_recording_of_a_lists_first_page_makes_a_fixture(live, tmp_path):
    live.fetch(f"{SITE}/api", json={"page": 1})
    saved = Workbench(tmp_path / "acme.har", fixtures=tmp_path).save(Acme, "list", source=SITE)
    assert saved.result["discovered"] == {"urls": [f"{SITE}/job/1", f"{SITE}/job/2"], "complete": False}


def test_a_mistyped_selector_is_named(live):
    class Mistyped(Acme):
        town = "dd.twon"

    assert "'dd.twon', for locality, matched nothing" in repr(live.observe(Mistyped, f"{SITE}/job/1"))
    assert "dd.twon" in live.check(Mistyped).problems["selectors"][0]


def test_find_offers_the_label_and_never_a_position(live):
    calls = [call for call, _ in live.fetch(f"{SITE}/job/1").find("Graz").rows]
    assert calls[0] == 'ad.select(page, …="label=Town")'
    assert "nth-" not in "".join(calls)


def test_saved_bodies_are_a_recording(tmp_path):
    (tmp_path / "ad.html").write_bytes(AD)
    bench = Workbench({f"{SITE}/api": FIRST_PAGE, f"{SITE}/job/1": tmp_path / "ad.html"})
    assert bench.observe(Acme, bench.discover(Acme, SITE).urls[0]).values["locality"] == "Graz"
    with pytest.raises(BadInput, match=r"nowhere\.html"):
        Workbench({SITE: tmp_path / "nowhere.html"})


def test_a_folder_of_fixtures_is_a_recording():
    replay = Replay(ROOT / "tests/fixtures/avature")
    assert len(jobcache.discover("https://tidewrack.avature.net/careers", transport=replay)) == 2
    gone = "https://tidewrack.avature.net/careers/JobDetail/Rigger/90"
    assert jobcache.scrape_url(gone, transport=replay).outcome == "closed"


def test_scrape_replays():
    url = "https://jobs.quayside.example/job/101-crane-operator"
    assert "Crane Operator" in CliRunner().invoke(scrape, [url, "--replay", str(EXAMPLE_RECORDING)]).output
    missed = CliRunner().invoke(scrape, [f"{url}-2", "--replay", str(EXAMPLE_RECORDING)])
    assert (missed.exit_code, "is not in" in missed.output) == (1, True)
