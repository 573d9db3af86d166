"""One short ad, set in the structures that plug-ins and applicant tracking systems give their pages."""

import json

import pytest

import jobcache

HEAD = "<title>Service Engineer | Kestrel Pumps</title>"
TITLE = "<h1>Service Engineer</h1>"
BODY = """<p>We are looking for a colleague to join our team and look after our customers’ pumps.</p>
<h2>Requirements</h2><ul><li>Two years of experience with pumps</li><li>A driving licence</li></ul>"""


def scrape(html):
    return jobcache.scrape_url("https://kestrelpumps.example/jobs/7", html=html)


def assert_reads(html, expected):
    values = scrape(html).observation.values
    assert {field: values.get(field) for field in expected} == expected


UNDER_THE_TITLE = {
    "drawn divider": (
        '<p>Operations<span class="inline-separator"></span> Denver, Colorado</p>',
        {"locality": "Denver", "organization": "Kestrel Pumps"},
    ),
    "captioned icons": (
        '<div><svg aria-label="Location"></svg> Otley</div><div><img alt="Closing date"> 3 March 2027</div>',
        {"locality": "Otley", "valid_through": "2027-03-03", "organization": "Kestrel Pumps"},
    ),
    "label without a colon": (
        "<div><span>Job Locations</span> <span>US-TX-Austin</span></div>",
        {"locality": "Austin", "organization": "Kestrel Pumps"},
    ),
    "label with a remark": (
        "<dl><dt>Position Type (Portal)</dt><dd>Regular Full-Time</dd></dl>",
        {"employment_type": ["full_time"]},
    ),
    "empty value": (
        "<dl><dt>Company</dt><dd></dd><dt>Grade Band</dt><dd>7</dd></dl>",
        {"organization": "Kestrel Pumps"},
    ),
    "labels under their values": (
        "<div><p>3 January 2027</p><p>Posted</p></div><div><p>3 March 2027</p><p>Closing date</p></div>",
        {"posted_at": "2027-01-03", "valid_through": "2027-03-03"},
    ),
    "headings in plain cells": (
        "<table><tr><td>Location<td>Closing date<td>Posted"
        "<tr><td>Leeds<td>3 March 2027<td>3 January 2027</table>",
        {"posted_at": "2027-01-03", "valid_through": "2027-03-03"},
    ),
    "employer's box": (
        '<div class="company"><p class="name"><a href="/w">Website</a> '
        "<strong>Heron Valves</strong><p>We move water</div>",
        {"organization": "Heron Valves"},
    ),
    "preformatted text": (
        '<div style="white-space: pre-line">Closing date: 3 March 2027\n'
        "Job type: Part time\nPosted: 3 January 2027</div>",
        {"employment_type": ["part_time"], "posted_at": "2027-01-03"},
    ),
    "hours beside the pay": ("<p>Salary: $28.00 hourly / 40 hours per week</p>", {"salary_max": 28}),
    "French range": ("<p>Salaire : Mensuel de 1900.0 Euros à 2100.0 Euros</p>", {"salary_max": 2100}),
    "rand": ("<p>Salary: R25 000 - R30 000 per month</p>", {"salary_max": 30_000, "salary_currency": "ZAR"}),
    "short year": ("<p>Closing date: 14 Mar 27</p>", {"valid_through": "2027-03-14"}),
    "another date": ("<p>Deadline: Open until filled. Start date 1 May 2027</p>", {"valid_through": None}),
    "deadline's hour": (
        "<p>The closing date for applications is 5pm on Friday 12 February 2027.</p>",
        {"valid_through": "2027-02-12"},
    ),
    "weeks away": ("<p>Work fully remote for up to 6 weeks.</p>", {"remote": None}),
    "a month away": ("<p>Enjoy one month of fully remote work.</p>", {"remote": None}),
    "remote interview": ("<p>The interview is fully remote.</p>", {"remote": None}),
    "remote, bar one state": ("<p>Location: Remote (not available in Ohio)</p>", {"remote": "remote"}),
    "pay year": ("<p>Salary: 2026/27 scale £31,000</p>", {"salary_min": 31_000}),
    "occasional telework": ("<p>Telework eligible: Yes</p>", {"remote": None}),
}


@pytest.mark.parametrize("name", UNDER_THE_TITLE)
def test_facts_under_the_title(name):
    facts, expected = UNDER_THE_TITLE[name]
    assert_reads(HEAD + TITLE + facts + BODY, expected)


def test_filters_and_teasers_are_not_the_ads_facts():
    filters = (
        '<div><h3>Job type</h3><ul><li><a href="/p">Part time</a><li><a href="/c">Contract</a></ul></div>'
    )
    teaser = '<div><a href="/1">{}</a><p>Location: York</p><p>Salary: £25,000 a year</p></div>'
    teasers = f"<div>{teaser.format('Driver')}{teaser.format('Welder')}</div>"
    assert_reads(
        HEAD + filters + TITLE + BODY + teasers, dict.fromkeys(("employment_type", "locality", "salary_min"))
    )


def test_an_announcement_is_not_part_of_the_title():
    assert_reads(f"{HEAD}<h1>We’re hiring: Service Engineer</h1>{BODY}", {"title": "Service Engineer"})


@pytest.mark.parametrize(
    "small_print",
    [
        "Copyright © 2027 Kestrel Pumps Ltd. No part of this site may be reproduced without our consent.",
        "Some parts of this site will not work as they should until you enable JavaScript in your browser.",
    ],
)
def test_small_print_is_left_out(small_print):
    assert (
        small_print
        not in scrape(f"{HEAD}{TITLE}{BODY}<p>{small_print}</p>").observation.values["description"]
    )


ON_SITE = f"{BODY}<p>This position is 100% on-site.</p>"


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        (
            {"title": "Service Engineer | Kestrel", "hiringOrganization": "Kestrel"},
            {"title": "Service Engineer"},
        ),
        ({"baseSalary": {"currency": "USD", "value": {"value": 1}}}, {"salary_min": None}),
        ({"baseSalary": {"currency": "USD", "value": {"maxValue": 999999999}}}, {"salary_max": None}),
        (
            {
                "jobLocation": {
                    "address": {"streetAddress": "Hauptstr. 4, 34117 Kassel", "addressCountry": "DE"}
                }
            },
            {"locality": "Kassel"},
        ),
        ({"jobLocationType": "TELECOMMUTE", "description": ON_SITE}, {"remote": "onsite"}),
        ({"jobLocation": {"address": "US, TX, Remote"}, "description": ON_SITE}, {"remote": "onsite"}),
    ],
)
def test_markup_as_forms_fill_it(stated, expected):
    markup = json.dumps({"@type": "JobPosting", "title": "Service Engineer", "description": BODY} | stated)
    assert_reads(f'<script type="application/ld+json">{markup}</script>{TITLE}{BODY}', expected)


@pytest.mark.parametrize(
    "notice",
    [
        "<p>The application deadline for this job has passed.</p>",
        "<p>You can no longer apply for this job.</p>",
        "<p>Die Bewerbungsfrist für diese Stelle ist abgelaufen.</p>",
        "<p>Il n'est plus possible de postuler à cette offre.</p>",
        "<p>Je kunt niet meer reageren op deze vacature.</p>",
        "<p>El plazo de inscripción ha finalizado.</p>",
        "<p>Bando scaduto</p>",
        "<title>Job no longer available | Kestrel</title><p>Browse our other openings.</p>",
    ],
)
def test_a_notice_closes_the_ad(notice):
    assert scrape(notice).outcome == "closed"


@pytest.mark.parametrize(
    "remark",
    [
        "This role is not available for remote work.",
        "This position is not available to agencies.",
        "This vacancy is closed once we have enough applicants.",
        "We are not accepting applications from agencies for this role.",
        "Applications sent after the closing date has passed are not read.",
        "You make sure that each vacancy is filled quickly.",
        "Passé ce délai, les candidatures ne sont plus acceptées.",
    ],
)
def test_a_condition_does_not_close_the_ad(remark):
    assert scrape(f"{HEAD}{TITLE}{BODY}<p>{remark}</p>").outcome == "ad"


def test_a_notice_in_place_of_the_button_closes_the_ad():
    notice = '<p class="alert">Sorry, this position has been filled.</p>'
    assert scrape(HEAD + TITLE + BODY + notice).outcome == "closed"
