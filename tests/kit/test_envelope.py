import subprocess
import sys
from importlib.metadata import EntryPoint

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobcache.contract import FIELDS, BadInput, TaskFailure, ids
from jobcache.device.env import open_env
from jobcache.kit import BaseAdapter, Evidence, Node, ParsedAd, fetch_json, registry
from jobcache.kit.base import envelope
from jobcache.kit.base.complete import STEPS

URL = "https://acme.example/jobs/1?utm_source=mail"
TEXT = "Du backst jeden Morgen unser Brot und bildest die Lehrlinge in der Backstube aus."


class Acme(BaseAdapter):
    id = "acme"

    def parse(self, url, env):
        ad = ParsedAd()
        job = env.once("job", lambda: fetch_json(env, "https://acme.example/api", "closed"))
        ad.take(job, title="name", description_html="text", salary_min="pay")
        return ad


def env_with(status=200, **job):
    def answer(request):
        return httpx.Response(
            status if request.url.path == "/api" else 404, json=job, headers={"etag": '"1"'}
        )

    return open_env(transport=httpx.MockTransport(answer))


def sealed(**values):
    ad = ParsedAd()
    for name, value in values.items():
        ad.set(name, value)
    return envelope.finish(envelope.draft(Acme().spec, URL, ad, []))


def test_an_author_writes_only_the_parse():
    env = env_with(name="Bäcker", text=f"<p onclick='x()'>{TEXT}</p><script>x()</script>", pay="plenty")
    for observation in (Acme().observe(URL, env), Acme().observe(URL, env)):
        assert (observation.url, observation.ad_id) == (URL, ids.ad_id(URL, "de"))
        assert observation.values["description_html"] == f"<p>{TEXT}</p>"
        assert observation.values["description"] == TEXT
        assert (observation.status, observation.errors[0].field) == ("success", "salary_min")
        refs = {ref.id: ref for ref in observation.evidence_refs}
        assert refs[observation.fields["title"].evidence_ref_ids[0]].locator == "$.name"
        sources = [(ref.url, ref.etag) for ref in refs.values() if ref.kind == "source-url"]
        assert sources == [("https://acme.example/api", '"1"')]


def test_closed_is_an_answer_and_other_failures_are_raised():
    assert Acme().observe(URL, env_with(404)).answer == "closed"
    with pytest.raises(TaskFailure, match="403"):
        Acme().observe(URL, env_with(403))


def test_a_wrong_name_suggests_the_right_one():
    with pytest.raises(BadInput, match="did you mean `organization`"):
        ParsedAd().take(Node({}), company="name")


def test_each_kind_of_cell_reaches_the_observation():
    ad = ParsedAd()
    ad.set("title", "Cook (remote)")
    ad.set("posted_at", "2027-01-02", relative=True)
    ad.empty("valid_through")
    ad.redact("organization", "Confidential")
    ad.unknown("remote")
    ad.missed(TaskFailure("timeout", "The pay was not read."))
    observation = envelope.finish(envelope.draft(Acme().spec, URL, ad, []))
    kinds = [observation.fields[name].cell.kind for name in ("valid_through", "organization", "remote")]
    assert (kinds, observation.status) == (["empty", "redacted", "unknown"], "partial")
    assert observation.fields["posted_at"].observed_at == observation.fetched_at


@pytest.mark.parametrize(("lowest", "period"), [(50, "hour"), (104_000, None)])
def test_prose_completes_pay_only_if_it_speaks_of_the_same_figures(lowest, period):
    values = sealed(salary_min=lowest, description="The pay is $50 - $70 per hour.").values
    assert (values["salary_min"], values.get("salary_period")) == (lowest, period)


def test_pay_that_runs_backward_is_dropped():
    observation = sealed(title="Cook", salary_min=9_000, salary_max=90)
    assert "salary_min" not in observation.values
    assert observation.errors[0].code == "bad_field"


@pytest.mark.parametrize(
    ("typed", "town"),
    [
        ("Remote", None),
        ("Germany", None),
        ("Leeds, UK", "Leeds"),
        ("New York", "New York"),
        ("Zzyzx", "Zzyzx"),
    ],
)
def test_only_a_town_stays_in_locality(typed, town):
    assert sealed(locality=typed).values.get("locality") == town


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(list(FIELDS)), JSON), st.text(st.characters(), max_size=10))
def test_no_value_loses_the_ad_and_the_hash_is_always_true(values, quote):
    ad = ParsedAd()
    ad.set("title", "Cook", Evidence("html", "h1", quote))
    ad.take(Node(values), **{name: name for name in values})
    observation = envelope.finish(envelope.draft(Acme().spec, URL, ad, []))
    assert observation.values["title"] == "Cook"
    assert observation.observation_hash == observation.true_hash()


def test_a_broken_plugin_is_left_out_with_a_warning(monkeypatch):
    entries = [
        EntryPoint("broken", "no_such_package:Adapter", registry.GROUP),
        EntryPoint("lever", "jobcache.adapters.lever:Lever", registry.GROUP),
    ]
    monkeypatch.setattr(registry, "entry_points", lambda group: entries)
    with pytest.warns(UserWarning, match="broken"):
        assert list(registry.adapters.__wrapped__()) == ["lever"]


def test_listing_the_adapters_loads_no_reader():
    code = "import sys; from jobcache.kit import registry; registry.specs(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"selectolax", "numpy", "httpx", "jobcache.kit.place"} & set(loaded.split())


@pytest.mark.parametrize(
    ("interval", "period"),
    [("1 WEEK", "week"), ("2 WEEK", None), ("bi-week-salary", None), ("semi-month-salary", None)],
)
def test_a_multiple_of_a_period_is_not_that_period(interval, period):
    ad = ParsedAd()
    ad.take(Node({"interval": interval}), salary_period="interval")
    assert ad.get("salary_period") == period


def test_an_ad_that_breaks_a_step_spares_those_finished_with_it(monkeypatch):
    def picky(ad):
        if ad.get("title") == "Cook":
            raise LookupError("no cooks")

    def draft_of(title):
        ad = ParsedAd()
        ad.set("title", title)
        ad.set("description_html", f"<p>We are looking for a {title} to work with us in the morning.</p>")
        return envelope.draft(Acme().spec, URL, ad, [])

    monkeypatch.setattr("jobcache.kit.base.complete.STEPS", (picky, *STEPS))
    baker, cook, waiter = envelope.finish_all([draft_of(title) for title in ("Baker", "Cook", "Waiter")])
    assert isinstance(cook, LookupError)
    assert baker.values == envelope.finish(draft_of("Baker")).values
    assert "a Waiter to work" in waiter.values["description"]
