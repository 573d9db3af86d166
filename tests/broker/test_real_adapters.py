"""What `collect` stores, with the real device and adapters, as sources change in awkward ways."""

import pytest

import jobcache
from jobcache.broker.voting.rollback import Selection, roll_back
from jobcache.contract import BadInput
from jobcache.kit import registry
from tests.broker.sites import TEXT, Sites

AD = "https://acme.example/jobs/{}"
PAY = {"baseSalary": {"currency": "EUR", "value": {"value": 40000, "unitText": "YEAR"}}}


@pytest.fixture
def sites():
    return Sites()


@pytest.fixture
def cache(tmp_path):
    with jobcache.open(tmp_path / "jobs.db") as cache:
        yield cache


@pytest.fixture
def collect(cache, sites):
    return lambda *sources: cache.collect(sources, sites.transport)


def statuses(cache):
    return dict(cache.ads().select("url", "status").sort("url").iter_rows())


def test_a_board_that_comes_back_empty_closes_its_ads_until_they_return(cache, sites, collect):
    collect(board := sites.greenhouse("acme", range(3)))
    first = cache.ads().sort("url")
    assert collect(sites.greenhouse("acme", []))[0].closed == 3
    sites.greenhouse("acme", range(3))
    assert collect(board)[0].changed == 3
    same = ["ad_id", "role_id", "status", "first_seen", "title"]
    assert cache.ads().sort("url").select(same).equals(first.select(same))


def test_ads_that_move_to_new_urls_stay_open_until_the_jobs_go(cache, sites, collect):
    collect(sites.greenhouse("acme", [1, 2]))
    moved = "https://acme.example/jobs?gh_jid={n}"
    assert collect(sites.greenhouse("acme", [1, 2], moved))[0].closed == 0
    collect(sites.greenhouse("acme", [1], moved))
    assert list(statuses(cache).values()) == ["open", "closed"]


def test_an_ad_that_changes_its_language_and_back_answers_to_both_ids(cache, sites, collect):
    known = []
    for text in (
        TEXT,
        "Du backst unser Brot, bevor die Stadt erwacht, und hältst die Öfen für uns sauber.",
        TEXT,
    ):
        collect(sites.greenhouse("acme", [1], content=text))
        known += cache.ads()["ad_id"].to_list()
    assert known[0] == known[2] != known[1]
    assert {cache.explain(ad_id).record.ad_id for ad_id in known} == {known[0]}


@pytest.mark.parametrize("host", ["jobs,lever.co", "[2001:db8::1]", "a." * 120 + "example", "a" * 3000])
def test_an_odd_host_fails_alone(sites, collect, host):
    odd, good = collect(f"https://{host}/acme", sites.greenhouse("acme", [1]))
    assert odd.error_code in ("not_found", "bad_url")
    assert good.new == 1


def test_ads_close_with_a_board_that_a_careers_page_has_left_and_that_is_gone(cache, sites, collect):
    careers = sites.careers("https://acme.example/careers", sites.greenhouse("old", [1]))
    assert collect(careers)[0].new == 1
    sites.answers.clear()
    (result,) = collect(sites.careers(careers, sites.greenhouse("new", [2])))
    assert (result.new, result.closed, result.error) == (1, 1, None)


@pytest.mark.parametrize("order", [1, -1])
def test_an_ad_stays_open_while_one_of_two_feeds_lists_it(cache, sites, collect, order):
    feeds = ["https://one.example/jobs.xml", "https://one.example/more.xml"]
    for feed in feeds:
        collect(sites.xml(feed, [AD.format(1), AD.format(2)]))
    sites.xml(feeds[0], [AD.format(1)])
    sites.xml(feeds[1], [AD.format(2)])
    assert collect(*feeds[::order]).total("closed") == 0
    for feed in feeds:
        sites.xml(feed, [AD.format(3)])
    assert collect(*feeds[::order]).total("closed") == 2


def test_two_feeds_that_word_an_ad_differently_do_not_take_turns(sites, collect):
    feeds = [
        sites.xml(f"https://one.example/{title}.xml", [AD.format(1)], title) for title in ("Baker", "Cook")
    ]
    collect(*feeds)
    assert [collect(*feeds[::order]).total("changed") for order in (-1, 1, -1)] == [0, 0, 0]


def test_a_feed_is_read_for_itself_and_not_by_anothers_validators(cache, sites, collect):
    collect(sites.xml("https://one.example/jobs.xml", [AD.format(1)], "Baker"))
    sites.asked.clear()
    collect(sites.xml("https://two.example/jobs.xml", [AD.format(1)], "Cook"))
    assert cache.ads()["title"].to_list() == ["Cook"]
    assert not any("one.example" in url for url in sites.asked)


def test_a_stale_feed_does_not_reopen_what_the_ads_own_board_has_closed(cache, sites, collect):
    collect(sites.greenhouse("acme", [1]))
    (url,) = statuses(cache)
    collect(sites.greenhouse("acme", []))
    collect(sites.xml("https://one.example/jobs.xml", [url]))
    assert statuses(cache) == {url: "closed"}


def test_ads_that_always_fail_do_not_keep_the_others_from_being_read(cache, sites, collect):
    sitemap = sites.sitemap("https://acme.example/sitemap.xml", [sites.page(AD.format(n)) for n in range(8)])
    collect(sitemap)
    read_first = [url for url in sites.asked if "/jobs/" in url][:5]
    for n in range(8):
        sites.page(AD.format(n), title="Cook")
    sites.answers |= dict.fromkeys(read_first, 403)
    for _ in range(2):
        collect(sitemap)
    assert cache.ads()["title"].to_list().count("Cook") == 3


def test_a_page_read_by_a_poorer_method_keeps_the_pay_and_the_same_method_withdraws_it(cache, sites, collect):
    pay = []
    for members in (PAY, {"marked_up": False}, {}):
        assert not collect(sites.page(AD.format(1), description=TEXT, **members)).failed
        pay += cache.ads()["salary_min"].to_list()
    assert pay == [40000, 40000, None]


def own_adapter(version="1"):
    members = {"id": "own", "version": version, "generic": False, "patterns": (r"https://acme\.example/",)}
    return type("Own", (type(registry.adapters()["xmljobs"]),), members)()


def test_a_new_version_of_an_adapter_reads_every_ad_in_full(tmp_path, sites):
    feed = sites.xml("https://acme.example/jobs.xml", [AD.format(1)])
    better = own_adapter("2")
    parse = better.parse_entry
    better.parse_entry = lambda *given: (ad := parse(*given), ad.set("title", "Cook"))[0]
    for adapter in (own_adapter(), better):
        with jobcache.open(tmp_path / "jobs.db", adapters=[adapter]) as cache:
            (result,) = cache.collect(feed, sites.transport)
    assert result.changed == 1


@pytest.fixture
def orphaned(cache, sites):
    """A feed whose ads were collected by an adapter that `cache` lacks."""
    feed = sites.xml("https://acme.example/jobs.xml", [AD.format(1), AD.format(2)])
    with jobcache.open(cache.store.path, adapters=[own_adapter()]) as other:
        assert other.collect(feed, sites.transport)[0].adapter_id == "own"
    return feed


def test_another_adapter_takes_over_from_one_that_was_uninstalled(sites, collect, orphaned):
    (result,) = collect(sites.xml(orphaned, [AD.format(1)]))
    assert (result.adapter_id, result.closed, result.error) == ("xmljobs", 1, None)


def test_the_votes_of_an_uninstalled_adapter_can_be_rolled_back_and_restored(cache, orphaned):
    done = cache.admin.roll_back(adapter="own", reason="it misread")
    assert cache.ads().is_empty()
    cache.admin.undo(done.action_id, "it did not")
    assert len(cache.ads()) == 2


def test_awkward_text_and_numbers_are_stored_alike_on_every_database(store_url, sites):
    cents = [{"min_cents": 1050, "max_cents": 99_999_999_999_900}, {"min_cents": 10**30, "max_cents": 500}]
    boards = [
        sites.greenhouse(f"b{n}", [n], title="Ba\0ker 🥖", pay_input_ranges=[pay], company_name="\0")
        for n, pay in enumerate(cents)
    ]
    with jobcache.open(store_url) as cache:
        assert cache.collect([*boards, "https://a.example/\0\ud800"], sites.transport).total("new") == 2
        ads = cache.ads().sort("url")
        assert ads["title"].to_list() == ["Baker 🥖"] * 2
        assert ads.select("salary_min", "salary_max").rows() == [(10.5, 999_999_999_999), (None, 5)]
        for name in ("ad_\0", "ad_\ud800"):
            with pytest.raises(BadInput, match="no ad"):
                cache.explain(name)
        cache.broker.write(roll_back, Selection(device="local"), "a\0 b\ud800")
