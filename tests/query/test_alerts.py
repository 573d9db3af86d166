import json
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, date, datetime
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from jobcache.broker import Selection
from jobcache.broker.voting.rollback import roll_back
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.store import StoreUnavailable, locks
from tests.enrich.ads import ad
from tests.inbox import webhook


def reported(site, name="data"):
    with site.cache.searches.alerts(name) as (alert,):
        return sorted(alert.roles["title"])


def run(site, *arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--store", str(site.broker.store.path)])


def test_each_role_is_reported_once_whatever_becomes_of_its_ads(site):
    site.publish(ad(), ad(), ad("soup", title="Cook"))
    site.cache.searches.save("data", "data engineer", country_code=None, first_seen_after=date(2020, 1, 1))
    assert site.cache.searches.new("data").height == 1
    assert (reported(site), reported(site)) == (["Data Engineer"], [])
    site.pages = {site.url("repost"): ad(), site.url(2): ad("soup", title="Data Engineer, Kitchen")}
    site.collect()
    assert reported(site) == ["Data Engineer, Kitchen"]
    site.edit(2, language="de")
    site.collect()
    assert reported(site) == []


def test_two_runs_at_once_report_a_role_once(site, monkeypatch):
    site.publish(ad())
    site.cache.searches.save("data", "data engineer")

    def other_run():
        with site.new_cache().searches.alerts() as (alert,):
            return alert.roles.height

    with ThreadPoolExecutor() as pool, site.cache.searches.alerts() as (first,):
        with monkeypatch.context() as patched, pytest.raises(StoreUnavailable, match="another run"):
            patched.setattr(locks, "WAIT_SECONDS", 0.05)
            other_run()
        second = pool.submit(other_run)
        site.collect()  # the lock keeps no writer out
        assert not wait([second], 0.3).done
    assert (first.roles.height, second.result()) == (1, 0)


def test_a_correction_and_what_matched_before_are_no_news(local):
    local.publish(ad(), ad("other", title="Data Engineer II"))
    local.pass_days(1)
    since = datetime.fromtimestamp(local.now, UTC)
    local.edit(0, title="Get rich", description="Now.")
    local.collect()
    local.cache.searches.save("data", "data engineer", from_now=True)
    local.write(roll_back, Selection(since=since), "forged")
    assert local.cache.searches.matches("data").height == 2
    assert (reported(local), reported(local)) == ([], [])


def test_nothing_is_seen_until_it_has_been_written_and_sent(local, tmp_path, monkeypatch):
    local.publish(ad())
    assert run(local, "search", "data", "-cook", "--filter", "language=en", "--save", "data").exit_code == 0
    assert run(local, "alerts", "-o", local.broker.store.path / "new.html").exit_code == 1
    monkeypatch.setenv("JOBCACHE_NOTIFY", "not an address")
    assert run(local, "alerts", "--notify").exit_code == 1
    assert json.loads(run(local, "alerts", "--peek", "--format", "json").stdout)["search"] == "data"
    with webhook(monkeypatch) as inbox:
        assert "data: 1 new role" in run(local, "alerts", "--notify").stdout
        assert run(local, "alerts", "--notify").stdout == ""
    assert [message["title"] for message in inbox.messages] == ["1 new role"]
    assert "'data -cook'" in run(local, "alerts", "--list").stdout
    assert run(local, "alerts", "--remove", "data").exit_code == 0
    assert "No search is saved" in run(local, "alerts").stderr


def test_an_ads_words_stay_text_and_a_feed_keeps_earlier_roles(local, tmp_path):
    title = "Cook <script>&\x1b[2J"
    local.publish(ad(title=title, salary_min=18.5, salary_period="hour"))
    local.cache.searches.save("all")
    assert "\x1b" not in run(local, "alerts", "--peek").stdout
    assert "Cook &lt;script&gt;&amp;" in run(local, "alerts", "--peek", "--format", "html").stdout
    run(local, "alerts", "-o", tmp_path / "new.atom")
    local.publish(ad("other"))
    run(local, "alerts", "-o", tmp_path / "new.atom")
    entries = ElementTree.parse(tmp_path / "new.atom").findall("{*}entry")
    assert [entry.findtext("{*}title")[:13] for entry in entries] == ["Data Engineer", "Cook <script>"]
    assert entries[1].findtext("{*}summary") == "Acme · Berlin, Germany · from 18.50 per hour"


def test_a_search_that_could_never_run_is_not_saved(local):
    for cause, call in {
        "country_code": lambda: local.cache.searches.save("a", country="DE"),
        "no town": lambda: local.cache.searches.save("a", near="Xyzzy"),
        "one line": lambda: local.cache.searches.save(" "),
        "None has been saved": lambda: local.cache.searches.new("a"),
    }.items():
        with pytest.raises(BadInput, match=cause):
            call()
