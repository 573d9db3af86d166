"""Looking at a source, writing the parse, and saving and comparing its fixtures."""

import json
import traceback

import pytest

from jobcache.contract import BadInput
from jobcache.kit import Entry, ListAdapter, Node, Page, ParsedAd, XmlList
from jobcache.lab.workbench import Workbench
from tests.adapters.support import serving
from tests.workbench.quayside import BOARD, GONE, OPEN, OTHER, Quayside, save_both


class WithRef(Quayside):
    def parse_ad(self, at, env):
        ad = super().parse_ad(at, env)
        ad.set("source_ref", "TT-2207")
        ad.drop("salary")
        return ad


def answering(body, folder):
    return Workbench(live=True, fixtures=folder, transport=serving(lambda request: body))


def test_a_page_shows_what_it_offers_and_takes_selectors(bench):
    page = bench.fetch(OPEN)
    for offered in ("JobPosting", f"{BOARD}feed.xml", "Tidewrack Terminals", "invented data"):
        assert offered in page._repr_html_()
    assert [row[2] for row in page.select(".facts li").rows][::2] == ["Bristol, United Kingdom", "Full Time"]
    with pytest.raises(BadInput, match="not a CSS selector"):
        page.select("li[")


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ('<div><p>Linz</p></div><section><p class="a:b">Graz</p></section>', 1),
        ("<dl><dt>Pay</dt><dd>Fair</dd><dt>Town</dt><dd class=town>Graz</dd></dl>", 2),
        ('<meta property="og:locality" content="Graz"><ul><li>Graz<li>Linz</ul>', 2),
        ('<script type="application/ld+json">{"place": [{"name": "Graz"}]}</script>', 1),
        ('<script id="__NEXT_DATA__" type="application/json">{"props": {"city": "Graz"}}</script>', 1),
        ('{"jobs": [{"city": "Linz"}, {"city": "Graz"}]}', 1),
        ('<?xml version="1.0"?><all><ad><city>Linz</city></ad><ad at="Graz"><city>Graz</city></ad></all>', 2),
    ],
)
def test_the_code_that_find_gives_reads_the_text(body, count, tmp_path):
    page = answering(body, tmp_path).fetch(OPEN)
    rows = page.find("graz").rows
    answer = page.json if body[0] == "{" else page.xml if "?xml" in body else None
    assert len(rows) == count
    for code, _ in rows:
        exec(
            code.replace("…", "locality"),
            {"ad": (ad := ParsedAd()), "page": page, "answer": answer, "Node": Node},
        )
        assert ad.values == {"locality": "Graz"}, code


@pytest.mark.parametrize("body", ["[" * 900 + "]" * 900, "<div>" * 100_000, bytes(range(256)), ""], ids=len)
def test_an_odd_answer_can_still_be_looked_at(body, tmp_path):
    assert OPEN in answering(body, tmp_path).fetch(OPEN)._repr_html_()


def test_an_empty_shell_says_where_to_look(bench, tmp_path):
    assert "HAR export" in repr(
        answering('<div id="app"></div><script src="/a.js"></script>', tmp_path).fetch(OPEN)
    )
    assert "HAR export" not in repr(bench.fetch(OPEN))


def test_an_observation_shows_evidence_and_what_is_missing(bench):
    shown = bench.observe(Quayside, OPEN)._repr_html_()
    for part in ("Replayed 1 response", "Crane Operator", "article.job h1", "(missing)", "valid_through"):
        assert part in shown
    assert bench.observe(Quayside, GONE).outcome == "closed"
    assert "not_recorded" in bench.discover(Quayside, f"{BOARD}all")._repr_html_()


def test_a_pages_text_stays_text_in_every_display(tmp_path):
    tag = "&lt;img src=x&gt;"
    bench = answering(f'<title>{tag}</title><article class="job"><h1>{tag}</h1></article>', tmp_path)
    page = bench.fetch(OPEN)
    bench.save(Quayside, "open", OPEN).fixture.write("expected.json", {"fields": {"title": "Cook"}})
    results = (bench.observe(Quayside, OPEN), bench.save(Quayside, "open", OPEN), bench.compare(Quayside))
    for result in (page, page.find("img"), page.select("h1"), *results):
        assert tag in result._repr_html_()
        assert "<img" not in result._repr_html_()


def test_mistakes_are_named_and_a_bug_keeps_its_traceback(bench):
    class Misnamed(Quayside):
        def parse_ad(self, at, env):
            ParsedAd().set("company", "Tidewrack")

    class Buggy(Quayside):
        def parse_ad(self, at, env):
            return {}["title"]

    class Elsewhere(Quayside):
        patterns = (r"https://quayside\.example",)

    with pytest.raises(BadInput, match="`company` is not a field; did you mean `organization`"):
        bench.observe(Misnamed, OPEN)
    with pytest.raises(KeyError) as bug:
        bench.observe(Buggy, OPEN)
    assert traceback.extract_tb(bug.tb)[-1].name == "parse_ad"
    for result in (bench.observe(Elsewhere, OPEN), bench.discover(Elsewhere, BOARD)):
        assert "No pattern in `patterns` matches" in result._repr_html_()
    with pytest.raises(BadInput, match="Did you mean `greenhouse`"):
        bench.observe("Greenhose", OPEN)


def test_a_fixture_is_readable_and_frozen_in_time(bench):
    folder = bench.save(Quayside, "open", OPEN, source=BOARD).fixture.folder
    meta, expected = (json.loads((folder / name).read_bytes()) for name in ("meta.json", "expected.json"))
    assert (meta["fetched_at"], meta["synthetic"]) == ("2027-01-04T09:00:00Z", True)
    assert "<h1>Crane Operator</h1>" in (folder / "response-2.html").read_text("utf-8")
    assert (expected["fields"]["salary_max"], expected["discovered"]["urls"]) == (44_000, [OPEN, OTHER])


def test_saving_again_shows_a_difference_until_it_is_accepted(bench):
    bench.save(Quayside, "open", OPEN)
    for accept in (False, False, True):
        assert ("source_ref", None, "TT-2207") in bench.save(WithRef, "open", OPEN, accept=accept).changes
    assert not bench.save(WithRef, "open", OPEN).changes


def test_a_fixture_keeps_its_place_and_its_ad(bench):
    bench.save(Quayside, "open", OPEN)
    with pytest.raises(BadInput, match="already"):
        bench.save(Quayside, "open", OTHER)
    with pytest.raises(BadInput, match="can't name"):
        bench.save(Quayside, "../open", OPEN)
    with pytest.raises(BadInput, match="does not take"):
        bench.save(Quayside, "mine", "https://acme.example/job/1")
    assert [folder.name for folder in (bench.fixtures / "quayside").iterdir()] == ["open"]
    assert bench.save(Quayside, "open", OTHER, accept=True).fixture.expected["fields"]["locality"] == "Cork"


def test_old_against_new_gives_changes_and_fill_rates(bench):
    save_both(bench, Quayside)
    bench.save(Quayside, "other", OTHER)
    for comparison in (bench.compare(WithRef, Quayside), bench.compare(WithRef)):
        assert list(comparison.changes) == ["open", "other"]
        assert [comparison.fill[name] for name in ("source_ref", "salary", "remote")] == [
            (0, 1, 2),
            (1, 0, 2),
            (0.5, 0.5, 0),
        ]
        assert comparison.needs_new_version
    assert not bench.compare(type("Raised", (WithRef,), {"version": "2"})).needs_new_version


def test_a_source_may_have_an_xml_format_of_its_own(tmp_path):
    class Vacancies(ListAdapter):
        id = "vacancies"
        patterns = (BOARD[:-1],)

        def page(self, at, env, cursor):
            return Page(Entry(ad["@href"].text, ad) for ad in XmlList(env, at.url, "vacancy", root="all"))

    whole = answering(f'<all><vacancy href="{OPEN}">Cook</vacancy></all>', tmp_path)
    assert whole.discover(Vacancies, BOARD).urls == [OPEN]
    assert (
        answering("<error>Later</error>", tmp_path).discover(Vacancies, BOARD).answer.code == "bad_response"
    )
