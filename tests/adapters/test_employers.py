"""The employer's name, where a list gives only a slug or a line of text."""

import pytest

from tests.adapters.support import reading

BOARD = "https://jobs.lever.co/twmarine"
FEED = "https://board.example/jobs.rss"


def lever(page):
    jobs = [{"text": "Cook", "hostedUrl": f"{BOARD}/{number}"} for number in range(3)]
    asked = []
    adapter, env = reading(BOARD, lambda r: jobs if "api." in r.url.host else asked.append(r) or page)
    observations = [adapter.observe(job["hostedUrl"], env) for job in jobs]
    assert len(asked) == 1
    return observations[-1]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Tidewrack Marine", "Tidewrack Marine"),
        ("Jobs at Tidewrack Marine | Careers", "Tidewrack Marine"),
        ("Careers - Tidewrack Marine Ltd", "Tidewrack Marine Ltd"),
        ("Jobs bei TW Marine", "TW Marine"),
        ("Just a moment...", "twmarine"),
        ("Open positions", "twmarine"),
        ("Temporarily offline", "twmarine"),
        ("Lever", "twmarine"),
    ],
)
def test_the_boards_page_names_the_employer(title, name):
    assert lever(f"<title>{title}</title>").values["organization"] == name


def test_a_slug_never_replaces_a_name_during_an_outage():
    observation = lever(503)
    assert (observation.status, observation.values.get("organization")) == ("partial", None)


def feed(*titles, text=""):
    items = "".join(
        f"<item><title>{title}</title><link>https://board.example/{number}</link>"
        f"<description>{text}</description></item>"
        for number, title in enumerate(titles)
    )
    adapter, env = reading(FEED, lambda request: f"<rss><channel>{items}</channel></rss>")
    values = [adapter.observe(url, env).values for url in adapter.discover(FEED, env).urls]
    return [(ad["title"], ad.get("organization")) for ad in values]


@pytest.mark.parametrize(
    "form", ["{0} at {1}", "{1} is hiring a {0}", "{1}: {0}", "{0}, {1}", "{0} - {1}", "{1} | {0}"]
)
def test_a_feeds_titles_name_its_employers(form):
    ads = [("Senior Accountant", "Fenwick Freight"), ("Data Engineer", "Quillon"), ("Nurse", "Ashgrove Ltd")]
    assert feed(*(form.format(*ad) for ad in ads), text="We are growing.") == ads


@pytest.mark.parametrize(
    "titles",
    [
        ("Baker, Night Shift", "Driver, Northern Routes"),
        ("Engineer - Payments", "Designer - Growth", "Analyst - Risk"),
        ("Barista at Leeds", "Cook at Manchester"),
        ("Cook, Bristol", "Cleaner, Remote"),
        ("Urgent: Cook", "New: Driver"),
        ("Marketing: Content Writer", "Cook: Night Shift", "Leeds: Driver"),
        ("Nurse at Night", "Cook", "Driver", "Cleaner"),
    ],
)
def test_a_team_a_shift_or_a_place_is_no_employer(titles):
    assert feed(*titles) == [(title, None) for title in titles]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "Quillon (https://quillon.example) | REMOTE (US) | Staff Engineer | $150k-$180k | Full-time",
            {"organization": "Quillon", "title": "Staff Engineer", "remote": "remote", "salary_max": 180_000},
        ),
        (
            "Data Analyst | Berlin, Germany | Hybrid",
            {"organization": None, "title": "Data Analyst", "locality": "Berlin", "remote": "hybrid"},
        ),
        ("Reading | Support Engineer | Remote", {"organization": "Reading", "locality": None}),
        ("We make tide gauges, and would love some help.", {"organization": None, "title": None}),
    ],
)
def test_a_comments_first_line_gives_what_it_states(line, expected):
    thread = "https://news.ycombinator.com/item?id=1"
    hit = {"objectID": "2", "parent_id": 1, "story_id": 1, "comment_text": f"{line}<p>Write to us."}
    adapter, env = reading(thread, lambda request: {"hits": [hit]})
    values = adapter.observe(adapter.discover(thread, env).urls[0], env).values
    assert {name: values.get(name) for name in expected} == expected
