import json

import httpx
import pytest
from click.testing import CliRunner

import jobcache
from jobcache.cli.scrape import command
from jobcache.contract import BadInput, Delegate, Discovery
from tests.device.sites import Board, job_page

AD = "https://one.test/1"


def web(**pages):
    def answer(request):
        status, headers, body = pages.get(f"_{request.url.path[1:]}", (404, {}, ""))
        return httpx.Response(status, headers=headers, text=body)

    return httpx.MockTransport(answer)


LIST = 200, {}, '{"1": "<b>Baker</b> & miller"}'


def chain(scrape):
    return [(attempt.adapter_id, attempt.outcome) for attempt in scrape.attempts]


def test_the_first_adapter_that_can_tell_ends_the_chain():
    assert chain(jobcache.scrape_url(AD, transport=web(_list=LIST), adapters=[Board()])) == [("board", "ad")]
    gone = jobcache.scrape_url("https://one.test/2", transport=web(_list=LIST), adapters=[Board()])
    assert (gone.outcome, gone.observation, chain(gone)) == ("closed", None, [("board", "closed")])


def test_the_page_is_read_when_the_list_fails():
    scrape = jobcache.scrape_url(
        AD, transport=web(_list=(500, {}, ""), _1=job_page("Baker")), adapters=[Board()]
    )
    assert chain(scrape) == [("board", "failed"), ("page", "ad")]
    assert scrape.observation.values["title"] == "Baker"


def test_a_429_ends_the_chain():
    scrape = jobcache.scrape_url(
        AD, transport=web(_list=(429, {}, ""), _1=job_page("Baker")), adapters=[Board()]
    )
    assert (scrape.outcome, scrape.error.code, len(scrape.attempts)) == ("failed", "rate_limited", 1)


def test_an_author_sees_their_own_exception():
    with pytest.raises(json.JSONDecodeError):
        jobcache.scrape_url(AD, transport=web(_list=(200, {}, "{")), adapters=[Board()])


@pytest.mark.parametrize("encode", [str, str.encode])
def test_a_saved_page_fetches_nothing(encode):
    unreachable = httpx.MockTransport(lambda request: pytest.fail("it fetched"))
    scrape = jobcache.scrape_url(AD, html=encode(job_page("Bäcker")[2]), transport=unreachable)
    assert scrape.observation.values["title"] == "Bäcker"


def test_the_display_escapes_the_page():
    shown = jobcache.scrape_url(AD, transport=web(_list=LIST), adapters=[Board()])._repr_html_()
    assert "&amp; miller" in shown
    assert "<b>Baker" not in shown


def test_discover_follows_a_delegate():
    class Careers(Board):
        id = "careers"
        patterns = ("https://www",)

        def discover(self, source, env):
            return Discovery(complete=False, delegate=Delegate(url="https://one.test", adapter_id="board"))

    assert jobcache.discover(
        "https://www.one.test/careers", web(_list=LIST), adapters=[Careers(), Board()]
    ) == [AD]


def test_a_mistyped_url_is_bad_input():
    with pytest.raises(BadInput, match="https://"):
        jobcache.scrape_url("one.test/1")


def test_the_command_prints_an_ad_or_says_why_not(site):
    site.pages["/1"] = job_page("Baker")
    assert "title            Baker" in CliRunner().invoke(command, [f"{site.url}/1"]).output
    assert json.loads(CliRunner().invoke(command, [f"{site.url}/1", "--json"]).output)["status"] == "success"
    gone = CliRunner().invoke(command, [f"{site.url}/2"])
    assert (gone.exit_code, "closed" in gone.output) == (1, True)


def test_a_path_in_place_of_a_saved_page_is_refused(tmp_path):
    with pytest.raises(BadInput, match="read_bytes"):
        jobcache.scrape_url(AD, html=tmp_path / "saved.html")
