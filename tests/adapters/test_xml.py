import gzip
from html import escape

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jobcache
from jobcache.contract import TaskFailure, Validators
from jobcache.device.net import fetch
from jobcache.kit.base import xmlstream
from tests.adapters.support import listed, reading, serving

SOURCE = "https://acme.example/jobs.xml"


def job(number, title="Cook"):
    return f"<job><title>{title}</title><url>https://acme.example/jobs/{number}</url></job>"


def titles(body):
    adapter, env = reading(SOURCE, lambda request: body)
    return [adapter.observe(url, env).values["title"] for url in adapter.discover(SOURCE, env).urls]


XML = f"<source>\n{job(1, 'Bäcker')}\n</source>"


@pytest.mark.parametrize(
    "body",
    [
        XML.encode("utf-8-sig"),
        XML.encode("utf-16"),
        f'<?xml version="1.0" encoding="utf-16"?>{XML}'.encode(),
        XML.replace("\n", "\r\n").encode(),
        f'\n<?xml version="1.0" encoding="ISO-8859-1"?>{XML}'.encode("latin-1"),
        XML.replace("ä", "&auml;").encode(),
        XML.replace("ä", "\x0bä").encode(),
        f"<!-- <job> -->{XML}<!-- cached -->".encode(),
        gzip.compress(XML.encode()),
    ],
)
def test_a_file_is_read_however_it_was_saved(body):
    assert titles(body) == ["Bäcker"]


def test_a_declared_entity_is_never_expanded():
    body = f'<!DOCTYPE source [<!ENTITY big "expanded">]><source>{job(1, "A &big; cook")}</source>'
    assert titles(body) == ["A &big; cook"]


def test_tags_inside_cdata_are_text():
    assert titles(f"<source>{job(1, '<![CDATA[a </job> <job> b]]>')}</source>") == ["a </job> <job> b"]


def test_a_broken_ad_costs_only_itself():
    discovery = listed(SOURCE, lambda request: f"<source>{job(1, '<b>')}{job(2)}</source>")
    assert (discovery.urls, discovery.complete) == (["https://acme.example/jobs/2"], False)


def test_deep_nesting_is_cut_off():
    nested = "Cook" + "</title><x>" + "<a>" * 5_000 + "</a>" * 5_000 + "</x><title>"
    assert listed(SOURCE, lambda request: f"<source>{job(1, nested)}</source>").complete


def test_an_endless_record_is_refused():
    with pytest.raises(TaskFailure, match="record of over"):
        listed(SOURCE, lambda request: "<source><job>" + "x" * (xmlstream.MAX_RECORD_LENGTH + 1))


@pytest.mark.parametrize("junk", ["<![CDATA[", "<!--", "<job ", "<job>", "<description>"])
def test_junk_is_refused_in_linear_time_and_is_no_empty_list(junk):
    with pytest.raises(TaskFailure):
        listed(SOURCE, lambda request: f"<source>{junk * 30_000}</source>")


@given(st.lists(st.text("aé<&>]![ ", max_size=40), max_size=6), st.integers(60, 200))
def test_where_the_stream_is_cut_makes_no_difference(texts, piece):
    wanted = [" ".join(f"a{text}a".split()) for text in texts]
    jobs = (
        job(n, escape(title) if n % 2 else f"<![CDATA[{title.replace(']]>', ']]]]><![CDATA[>')}]]>")
        for n, title in enumerate(wanted)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xmlstream, "PIECE", piece)
        assert titles(f"<source>{''.join(jobs)}</source>") == wanted


@pytest.mark.parametrize("source", [SOURCE, "https://acme.example/feed", "https://acme.example/export"])
@pytest.mark.parametrize(
    "body",
    [
        "<rss><channel><item><link>https://acme.example/jobs/cook</link></item></channel></rss>",
        "<urlset><url><loc>https://acme.example/jobs/cook</loc></url></urlset>",
        "<source><job><applyUrl>https://acme.example/jobs/cook</applyUrl></job></source>",
        "<jobs><job><url>https://acme.example/jobs/cook</url></job></jobs>",
    ],
)
def test_a_list_is_told_by_its_content_and_not_its_address(source, body):
    transport = serving(lambda request: httpx.Response(200, text=body, headers={"content-type": "text/xml"}))
    assert jobcache.discover(source, transport=transport) == ["https://acme.example/jobs/cook"]


@pytest.mark.parametrize("source", ["https://acme.example/feed", "https://weworkremotely.com"])
@pytest.mark.parametrize(("ttl", "seconds"), [(" 180 ", 10_800), (10**9, 86_400), (-5, None), ("soon", None)])
def test_a_feeds_ttl_goes_to_the_broker(source, ttl, seconds):
    feed = f"<rss><channel><ttl>{ttl}</ttl><item><link>{source}/jobs/1</link></item></channel></rss>"
    assert listed(source, lambda request: feed).ttl_seconds == seconds


def test_a_changed_file_that_only_a_stream_can_hold_is_read_again_in_one_request(tmp_path, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_BYTES", 20)
    with jobcache.open(tmp_path / "jobs.db") as cache:
        for title in ("Cook", "Baker"):
            requests = []

            def answer(request, title=title, requests=requests):
                requests.append(request)
                return httpx.Response(200, text=f"<source>{job(1, title)}</source>", headers={"etag": title})

            cache.collect([SOURCE], transport=serving(answer))
            assert (cache.ads()["title"].to_list(), len(requests)) == ([title], 1)


def test_a_device_that_did_not_list_such_a_file_finds_it_changed(monkeypatch):
    monkeypatch.setattr(fetch, "MAX_BYTES", 20)
    _, env = reading(SOURCE, lambda request: XML)
    assert not env.unchanged(Validators(url=SOURCE, etag="old"))
