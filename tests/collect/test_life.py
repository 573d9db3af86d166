"""An ad over time: gone, moved, lost in a sudden fall, or only noisy."""

import httpx
import pytest

from tests.broker.sites import TEXT

SITE = "https://jobs.example.com"
AD, MAP = f"{SITE}/jobs/5150-baker", f"{SITE}/sitemap.xml"
OWN_PAGE = "https://example.com/careers?gh_jid={n}"
LIST = "<html><title>Careers</title><h1>Open jobs</h1>" + "".join(
    f'<li><a href="/jobs/600{n}-cook">Cook {n}</a></li>' for n in range(4)
)
LOGIN = '<html><title>Sign in</title><h1>Sign in</h1><form><input name="user"><input type="password"></form>'


def redirect(sites, old, new):
    sites.answers[old] = httpx.Response(302, headers={"location": new})


def shown(cache, *columns):
    return sorted(cache.ads().select(*columns).rows())


@pytest.mark.parametrize("in_sitemap", [False, True])
@pytest.mark.parametrize("target", ["list", "home", "another job", "the same title elsewhere"])
def test_an_ad_that_leads_elsewhere_closes_and_keeps_its_cells(cache, sites, collect, target, in_sitemap):
    sites.page(AD, jobLocation={"address": {"addressLocality": "Leeds"}})
    source = sites.sitemap(MAP, [AD]) if in_sitemap else AD
    collect(source)
    url = {"list": f"{SITE}/careers", "home": f"{SITE}/"}.get(target, f"{SITE}/jobs/6001-other")
    if target == "another job":
        sites.page(url, title="Welder")
    elif target == "the same title elsewhere":
        sites.page(url, jobLocation={"address": {"addressLocality": "York"}})
    else:
        sites.answers[url] = (
            LIST if target == "list" else "<html><title>Acme</title><h1>Bread since 1962</h1>"
        )
    redirect(sites, AD, url)
    assert collect(source).closed == 1
    collect(source)
    assert shown(cache, "url", "title", "status") == [(AD, "Baker", "closed")]


def test_a_login_page_closes_nothing(cache, sites, collect):
    collect(sites.sitemap(MAP, [sites.page(AD)]))
    sites.answers[f"{SITE}/login"] = LOGIN
    redirect(sites, AD, f"{SITE}/login")
    assert (collect(MAP).failed, shown(cache, "status")) == (1, [("open",)])


@pytest.mark.parametrize(
    ("new", "listed"),
    [(f"{SITE}/jobs/5150-head-baker", listed) for listed in ("old", "new", "both")]
    + [("https://example.org/jobs/77-baker", "old")],
)
def test_an_ad_that_redirects_to_the_same_job_moves(cache, sites, collect, new, listed):
    collect(sites.sitemap(MAP, [sites.page(AD)]))
    (before,) = cache.ads().rows(named=True)
    redirect(sites, AD, sites.page(new, title="Head baker" if "5150" in new else "Baker"))
    sites.sitemap(MAP, {"old": [AD], "new": [new, f"{SITE}/jobs/1-gone"], "both": [AD, new]}[listed])
    for _ in range(2):
        assert collect(MAP).error is None
        assert shown(cache, "url", "status", "first_seen") == [(new, "open", before["first_seen"])]
    assert cache.explain(before["ad_id"]).record.url == cache.explain(AD).record.url == new
    del sites.answers[new]
    collect(MAP)
    assert shown(cache, "url", "status") == [(new, "closed")]


@pytest.mark.parametrize("old_page", ["stays", "is gone"])
@pytest.mark.parametrize(
    ("old", "new", "title", "moves"),
    [
        ("jobs/5150-baker", "jobs/5150-head-baker", "Head baker", True),
        ("jobs/night-baker", "careers/night-baker", "Baker", True),
        ("jobs/5150-baker", "jobs/6001-baker", "Baker", False),
        ("jobs/night-baker", "jobs/night-cook", "Cook", False),
    ],
)
def test_a_new_slug_with_no_redirect_is_a_move_but_a_repost_is_not(
    cache, sites, collect, old, new, title, moves, old_page
):
    collect(sites.sitemap(MAP, [sites.page(f"{SITE}/{old}")]))
    if old_page == "is gone":
        del sites.answers[f"{SITE}/{old}"]
    assert collect(sites.sitemap(MAP, [sites.page(f"{SITE}/{new}", title=title)])).new == (not moves)
    collect(MAP)
    assert cache.ads().height == 2 - moves


def test_an_ad_that_moves_back_is_open_once(cache, sites, collect):
    collect(sites.sitemap(MAP, [sites.page(AD)]))
    first = shown(cache, "ad_id", "first_seen", "status")
    redirect(sites, AD, new := sites.page(f"{AD}-wanted"))
    collect(MAP)
    redirect(sites, new, sites.page(AD))
    collect(MAP)
    assert shown(cache, "ad_id", "first_seen", "status") == first


def test_jobs_that_keep_their_ids_under_new_links_move_there_and_back(cache, sites, collect):
    board = sites.greenhouse("acme", range(12))
    collect(board)
    before = shown(cache, "title", "first_seen", "role_id", "status")
    for links in ({"at": OWN_PAGE}, {}):
        sites.greenhouse("acme", range(12), **links)
        result = collect(board)
        assert (result.new, result.changed, result.closed, result.note) == (0, 12, 0, None)
        assert shown(cache, "title", "first_seen", "role_id", "status") == before
        assert all(("gh_jid" in url) == bool(links) for url in cache.ads()["url"])


@pytest.mark.parametrize(("left", "new"), [(0, 0), (4, 0), (0, 3)])
def test_a_sudden_fall_closes_nothing_until_a_later_reading_agrees(cache, sites, collect, left, new):
    board = sites.greenhouse("acme", range(10))
    collect(board)
    sites.greenhouse("acme", [*range(left), *range(100, 100 + new)])
    result = collect(board)
    assert (result.closed, result.error, cache.sources()["health"].to_list()) == (0, None, ["fell"])
    assert f"lost {10 - left} ads" in result.note
    assert (collect(board).closed, cache.sources()["health"].to_list()) == (10 - left, ["ok"])


def test_a_board_that_is_empty_for_one_reading_is_as_it_was(sites, collect):
    collect(board := sites.greenhouse("acme", range(10)))
    collect(sites.greenhouse("acme", []))
    assert collect(sites.greenhouse("acme", range(10))).unchanged == 10
    assert collect(sites.greenhouse("acme", range(5))).closed == 5
    assert collect(sites.greenhouse("acme", [])).closed == 5, board


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ("Posted yesterday · 1,312 views", "Posted 2 days ago · 1,340 views", 0),
        (
            "Vor 3 Tagen veröffentlicht. <b>8</b> Bewerber",
            "Vor einer Woche veröffentlicht. <b>9</b> Bewerber",
            0,
        ),
        ("Posted 29 days ago", "Posted 30+ days ago", 0),
        ("Viewed 1 204 times.</p><p>12 applications", "Viewed 1 300 times.</p><p>13 applications", 0),
        ("Be among the first 25 applicants", "47 applicants", 0),
        ("Updated 5 minutes ago</p><p>Bake.", "Bake.", 0),
        ("You review 20 applications a day.", "You review 30 applications a day.", 1),
        ('1 view <a href="https://a.example">Form</a>', '2 views <a href="https://b.example">Form</a>', 1),
        ("You work 5 days a week.", "You work 4 days a week.", 1),
        ("We pay 300 a day. 12 views", "We pay 340 a day. 13 views", 1),
    ],
)
def test_counters_and_relative_dates_are_no_change(sites, collect, before, after, changed):
    collect(sites.page(AD, description=f"<p>{before}</p>{TEXT}"))
    assert collect(sites.page(AD, description=f"<p>{after}</p>{TEXT}")).changed == changed


@pytest.mark.parametrize(("later", "changed"), [(None, 0), ("2026-12-01", 0), ("2026-12-20", 1)])
def test_a_vaguer_date_never_replaces_an_exact_one(cache, sites, collect, later, changed):
    collect(sites.page(AD, datePosted="2026-12-01T09:30:00Z"))
    assert collect(sites.page(AD, datePosted=later)).changed == changed
    assert str(cache.ads()["posted_at"][0]) == (later or "2026-12-01")


def test_the_order_of_an_ad_s_places_is_no_change(sites, collect):
    collect(sites.greenhouse("acme", [1], location={"name": "Leeds; Graz"}))
    assert collect(sites.greenhouse("acme", [1], location={"name": "Graz; Leeds"})).unchanged == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_board_and_the_page_that_embeds_it_fall_as_one_list(sites, cache, order):
    board = sites.greenhouse("acme", range(12))
    both = [board, sites.careers(f"{SITE}/careers", board)][::order]
    cache.collect(both, sites.transport)
    sites.greenhouse("acme", [])
    assert [cache.collect(both, sites.transport).total("closed") for _ in range(2)] == [0, 12]


@pytest.mark.parametrize(
    ("page", "status"),
    [
        ("<html><title>Careers</title><h1>Open jobs</h1><ul></ul><p>Check back soon!</p>", "closed"),
        ("<html><title>Acme</title><h1>Offene Stellen</h1><p>Wir freuen uns auf Sie.</p>", "closed"),
        ("<html><title>Oops</title><h1>Oops</h1>", "open"),
        ("<html><title>Careers</title><div id=app></div><script src=/app.js></script>", "open"),
    ],
)
def test_a_careers_page_that_lists_nothing_need_not_say_so(cache, sites, collect, page, status):
    ads = [sites.page(f"{SITE}/jobs/600{n}-cook") for n in range(4)]
    sites.answers[careers := f"{SITE}/careers"] = LIST
    assert collect(careers).new == 4
    sites.answers |= dict.fromkeys(ads, 404) | {careers: page}
    assert (collect(careers).error is None) == (status == "closed")
    assert shown(cache, "status") == [(status,)] * 4


@pytest.mark.parametrize(("target", "status"), [("careers", "closed"), ("jobs/5150-baker/view", "open")])
def test_a_careers_page_is_a_list_though_scripts_draw_it(cache, sites, collect, target, status):
    collect(sites.sitemap(MAP, [sites.page(AD)]))
    sites.answers[f"{SITE}/{target}"] = (
        "<html><title>Acme</title><div id=app></div><script src=/a.js></script>"
    )
    redirect(sites, AD, f"{SITE}/{target}")
    collect(MAP)
    assert shown(cache, "status") == [(status,)]


def test_a_feed_s_only_job_does_not_take_over_the_ad_of_the_one_before_it(cache, sites, collect):
    for title in ("Baker", "Welder"):
        collect(sites.xml(f"{SITE}/jobs.xml", [f"{SITE}/careers"], title))
    assert shown(cache, "title", "status") == [("Baker", "closed"), ("Welder", "open")]


@pytest.mark.parametrize(
    ("line", "days"), [("Posted yesterday", 1), ("Posted a week ago", 7), ("Apply today", None)]
)
def test_a_relative_date_needs_no_digit(cache, sites, collect, line, days):
    sites.page(AD, marked_up=False)
    sites.answers[AD] = sites.answers[AD].replace("</h1>", f"</h1><p>{line}</p>")
    collect(AD)
    ((posted_at, first_seen),) = shown(cache, "posted_at", "first_seen")
    assert (posted_at and (first_seen.date() - posted_at).days) == days


@pytest.mark.parametrize(
    ("old", "new", "members", "status"),
    [
        ("baker", "welder", {"title": "Welder"}, "closed"),
        ("baker", "head-baker", {"title": "Head baker"}, "open"),
        ("11", "12", {"description": TEXT.replace("bread", "rolls")}, "closed"),
        ("11", "12", {}, "open"),
    ],
)
def test_a_shared_text_or_title_alone_makes_no_move(cache, sites, collect, old, new, members, status):
    collect(source := sites.page(f"{SITE}/jobs/{old}"))
    redirect(sites, source, sites.page(f"{SITE}/jobs/{new}", **members))
    collect(source)
    assert shown(cache, "status") == [(status,)]


def test_a_page_that_has_lost_its_embed_is_not_healthy_while_the_board_has_ads(cache, sites, collect):
    collect(careers := sites.careers(f"{SITE}/careers", sites.greenhouse("acme", [1])))
    sites.answers[careers] = "<html><title>Careers</title><h1>Careers</h1><p>Thank you for your interest.</p>"
    collect(careers)
    assert (shown(cache, "status"), cache.sources()["health"].to_list()) == ([("open",)], ["degraded"])
