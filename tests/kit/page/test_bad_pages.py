"""Pages that are broken, huge, or saved in another way."""

import gzip
import json
import quopri
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jobcache
from jobcache.kit.html import limits, microdata
from jobcache.kit.page import Document
from tests.kit.page.cases import CASES

URL = "https://www.lenz.example/karriere/1"
PAGE = """<!doctype html>
<html lang="de">
<head><meta charset="{}">
<title>Bäcker (m/w/d) | Bäckerei Müller</title></head>
<body><h1>Bäcker (m/w/d)</h1>
<p>Arbeitsort:
München</p>
<p>Die Bäckerei Müller sucht Verstärkung für die Frühschicht, in Vollzeit und unbefristet.</p>
<h2>Tätigkeiten</h2><pre>Brötchen
Brezeln</pre>
<p>Vergütung: 3.100 € brutto pro Monat</p>
</body></html>"""
UTF8 = PAGE.format("utf-8")


def archive(page):
    return (
        b"From: <Saved by Blink>\r\nSubject: =?utf-8?Q?B=C3=A4cker?=\r\n =?utf-8?Q?ei?=\r\n"
        b'MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\tboundary="B"\r\n\r\n'
        b"--B\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
        + quopri.encodestring(page)
        + b"\r\n--B\r\nContent-Type: text/css\r\n\r\np{}\r\n--B--\r\n"
    )


SAVED = {
    "text": UTF8,
    "text with a mark": "\ufeff" + UTF8,
    "text that names its old encoding": PAGE.format("iso-8859-1"),
    "UTF-8 with a mark": UTF8.encode("utf-8-sig"),
    "UTF-16": UTF8.encode("utf-16"),
    "Windows-1252 called Latin-1": PAGE.format("ISO-8859-1").encode("cp1252"),
    "Windows line ends": UTF8.replace("\n", "\r\n").encode(),
    "old Mac line ends": UTF8.replace("\n", "\r").encode(),
    "decomposed accents": unicodedata.normalize("NFD", UTF8).encode(),
    "entities": UTF8.encode("ascii", "xmlcharrefreplace"),
    "upper-case tags": UTF8.replace("h1>", "H1>").replace("p>", "P>").encode(),
    "a browser's note": b"<!-- saved from url=(0035)https://www.lenz.example/karriere/1 -->\n"
    + UTF8.encode(),
    "a single-file archive": archive(UTF8.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_a_page_was_saved_it_gives_the_same_ad(way):
    values = jobcache.scrape_url(URL, html=SAVED[way]).observation.values
    assert values == jobcache.scrape_url(URL, html=UTF8.encode()).observation.values
    assert (values["organization"], values["locality"], values["salary_min"]) == (
        "Bäckerei Müller",
        "München",
        3100,
    )


REFUSED = {
    "long": (lambda: "a" * (limits.MAX_PAGE_BYTES + 1), "too_large", "10 MB"),
    "many tags": (lambda: "<br>" * (limits.MAX_TAGS + 1), "too_large", "tags"),
    "deep": (lambda: "<div>" * 50_000, "too_large", "deep"),
    "deep in lists": (lambda: "<li><dd>" * 20_000, "too_large", "deep"),
    "deep in forms": (lambda: "<form><div></form>" * 20_000, "too_large", "deep"),
    "crowded": (lambda: "<p " + " ".join(f"a{n}=1" for n in range(50_000)) + ">", "too_large", "attributes"),
    "unclosed": (lambda: "".join(f"<p><b id={n}>x" for n in range(1_900)), "too_large", "formatting"),
    "PDF": (lambda: b"%PDF-1.7\n" + bytes(range(256)), "not_ad", "binary"),
    "gzip": (lambda: gzip.compress(UTF8.encode(), mtime=0), "not_ad", "binary"),
    "empty": (lambda: b"", "not_ad", "no text"),
    "frames": (lambda: "<frameset><frame src=a></frameset>", "not_ad", "no text"),
    "empty archive": (lambda: "MIME-Version: 1.0\n\nHello", "not_ad", "archive"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(kind):
    page, code, cause = REFUSED[kind]
    error = jobcache.scrape_url(URL, html=page()).error
    assert error.code == code
    assert cause in error.message


def test_an_ad_is_read_from_deep_below_the_limit():
    page = UTF8.replace("<h2>", "<div>" * 1_500 + "<h2>")
    assert jobcache.scrape_url(URL, html=page).observation.values["salary_min"] == 3100


def test_nested_properties_do_not_multiply_the_text():
    page = "<div itemscope itemtype=JobPosting itemprop=description>" * 100 + "word " * 40_000
    assert len(json.dumps(Document(page).job_postings[0].data)) < 2 * microdata.MAX_CHARACTERS


def test_text_from_the_page_stays_text():
    page = UTF8.replace(
        "Frühschicht", '&lt;script&gt;x()&lt;/script&gt;<a href="javascript:x()" onclick="x()">y</a>'
    )
    values = jobcache.scrape_url(URL, html=page).observation.values
    assert "<script>x()</script>" in values["description"]
    assert not any(part in values["description_html"] for part in ("<script", "javascript:", "onclick"))


PIECES = st.sampled_from(
    ["", *'<>"{}[\\\0:', "</div>", "<h1>", "<table>", "<br>", "<b>", "\u200b", "İ", "€", "9" * 30]
)  # fmt: skip


@settings(max_examples=400)
@given(
    st.sampled_from(list(CASES.values())),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 200), PIECES), max_size=6),
)
def test_no_damage_to_a_page_breaks_the_reader(case, cuts):
    page = case["html"]
    for place, length, piece in cuts:
        at = int(place * len(page))
        page = page[:at] + piece + page[at + length :]
    error = jobcache.scrape_url(URL, html=page).error
    assert error is None or error.code in ("closed", "not_ad", "challenge", "bad_response"), error.message


PROPERTIES = st.sampled_from(
    [
        "@id",
        "@value",
        "@graph",
        "name",
        "value",
        "minValue",
        "maxValue",
        "unitText",
        "currency",
        "address",
        "addressLocality",
        "addressCountry",
        "url",
        "hiringOrganization",
        "jobLocation",
        "baseSalary",
        "employmentType",
        "datePosted",
        "validThrough",
        "identifier",
        "skills",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9)
    | st.sampled_from(["", "1e999", "nan", "Leeds", "http://["]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(PROPERTIES, inner, max_size=4),
    max_leaves=8,
)  # fmt: skip


@settings(max_examples=200)
@given(st.dictionaries(PROPERTIES, VALUES, max_size=5))
def test_a_bad_property_never_loses_the_ad(properties):
    posting = {"@type": "JobPosting", "title": "Baker", "description": "You will bake."} | properties
    page = f'<script type="application/ld+json">{json.dumps(posting).replace("<", "")}</script>'
    read = jobcache.scrape_url(URL, html=page)
    assert read.outcome == "ad", read.summary
    assert read.observation.values["title"] == "Baker"
