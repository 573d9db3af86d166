"""Selectors by label and XPath, and within a list's row."""

import httpx
import pytest

from jobcache.contract import BadInput, TaskFailure
from jobcache.device.env import open_env
from jobcache.kit import Entry, ListAdapter, Page, ParsedAd, assigned, links_in, rows_in
from jobcache.kit.html.document import Document

LIST = Document(
    '<table class="jobs"><tr><td><a href="/1">Cook</a></td><td>Graz</td></tr>'
    '<tr><td><a href="/2">Baker</a></td><td><b>Town:</b> Linz</td></tr></table>',
    "https://acme.example/jobs",
)


def selected(part, **selectors):
    ad = ParsedAd()
    ad.select(part, **selectors)
    return ad.values


@pytest.mark.parametrize(
    "markup",
    [
        "<dl><dt>Pay</dt><dd>Fair</dd><dt>Town</dt><dd>Bad Ischl</dd></dl>",
        "<table><tr><th>TOWN</th><td>Bad Ischl</td></tr></table>",
        "<table><tr><td><b>Town</b></td><td>Bad Ischl</td></tr></table>",
        "<table><thead><tr><th>Pay<th>Town</thead><tr><td>Fair<td>Bad Ischl</table>",
        "<p><b>Town:</b> Bad <i>Ischl</i><br><b>Pay:</b> Fair</p>",
        "<p><strong>Town</strong>: Bad Ischl <strong>Pay</strong>: Fair</p>",
        "<ul><li>Pay: Fair</li><li>Town: Bad Ischl</li></ul>",
        "<p><span>Town</span><span>Bad Ischl</span><span>Pay</span><span>Fair</span></p>",
        '<div><div class="label"><span>\n Town </span></div>\n<div><p>Bad Ischl</p></div></div>',
        '<nav><a href="/">Town</a><a href="/">Team</a></nav><h3>Town</h3><p>Bad Ischl</p>',
    ],
)
def test_the_value_beside_a_label_is_found(markup):
    assert selected(Document(markup), locality="label=City|Town") == {"locality": "Bad Ischl"}


@pytest.mark.parametrize(
    "markup",
    [
        "<dl><dt>Town</dt><dd></dd><dt>Pay</dt><dd>Fair</dd></dl>",
        "<dl><dt>Town</dt><dt>Pay</dt><dd>Fair</dd></dl>",
        "<p><b>Town:</b><br><b>Pay:</b> Fair</p>",
        "<p><b>Town:</b></p><p><b>Pay:</b> Fair</p>",
        "<div><div>Town</div></div><div><div>Pay</div><div>Fair</div></div>",
        "<p>Town planning</p><p>Fair</p>",
    ],
)
def test_a_blank_value_does_not_take_the_next_one(markup):
    assert selected(Document(markup), locality="label=Town") == {}


def test_xpath_reads_elements_attributes_and_texts():
    assert selected(
        LIST, title="//tr[2]//a", apply_url="(//a)[1]/@href", locality="string(//tr[1]/td[2])"
    ) == {
        "title": "Baker",
        "apply_url": "https://acme.example/1",
        "locality": "Graz",
    }


def test_a_row_is_selected_in_alone():
    first, second = rows_in(LIST, "table.jobs", "tr")
    assert selected(first, title="a", locality="./td[2]") == {"title": "Cook", "locality": "Graz"}
    assert selected(second, title="//a", locality="label=Town") == {"title": "Baker", "locality": "Linz"}
    assert selected(LIST.css("tr")[1], title="a") == {"title": "Baker"}
    assert [first.link(), second.link()] == links_in(LIST, "table.jobs")


@pytest.mark.parametrize("rows", [lambda page: page.css("tr"), lambda page: rows_in(page, ".jobs", "tr")])
def test_a_list_in_html_can_carry_its_ads(rows):
    class Acme(ListAdapter):
        id, patterns, ad_key = "acme", (LIST.url,), r"/(\d+)"

        def page(self, at, env, cursor):
            return Page([Entry(f"{at.origin}/{n}", row) for n, row in enumerate(rows(LIST))])

        def parse_entry(self, entry, at):
            ad = ParsedAd()
            ad.select(entry.node, title="a")
            return ad

    env = open_env(LIST.url, httpx.MockTransport(lambda request: httpx.Response(404)))
    found = Acme().discover(LIST.url, env)
    assert [Acme().observe(url, env).values["title"] for url in found.urls] == ["Cook", "Baker"]
    assert len(set(found.fingerprints)) == 2


def test_a_page_without_the_list_is_no_empty_list():
    with pytest.raises(TaskFailure, match="no list of ads"):
        rows_in(LIST, "ul.jobs", "li")


@pytest.mark.parametrize("selector", ["td[", "h1..title", "//td[", "//a[nosuch()]"])
def test_a_broken_selector_is_an_error(selector):
    with pytest.raises(BadInput, match="is not a"):
        selected(LIST, title=selector)


def test_a_scripts_value_is_read_unless_the_page_breaks_off_inside_it():
    script = "<script>var app = {}; app = {jobs: [{title: 'Cook',},],};</script>"
    assert assigned(Document(script), "app")["jobs.0.title"].text == "Cook"
    assert not assigned(Document(script[:-16]), "app")
