"""Each source's oddities: one change to its friendly fixture's ad, and the cells that must follow."""
# ruff: noqa: E501 (a case to a line)

import json
import re
from dataclasses import replace
from html import escape

import pytest

from jobcache.kit import registry
from jobcache.kit.testing.fixtures import Fixture, FixtureEnv, read
from tests.support import ROOT

TEXT = "<p>You will look after the instruments that our survey boats take to sea.</p>"
# Where each fixture's responses hold its ad, and the keys that keep its prose from filling a gap.
ADS = {
    "arbeitnow": ("slug", {"description": TEXT}),
    "ashby": ("jobUrl", {"descriptionHtml": TEXT}),
    "bamboohr": ("jobOpeningName", {"description": TEXT}),
    "breezy": ("published_date", {}),
    "greenhouse": ("absolute_url", {"content": escape(TEXT), "pay_input_ranges": [], "metadata": None}),
    "himalayas": ("guid", {"description": TEXT}),
    "jobtech": ("headline", {}),
    "join": ("workplaceType", {"schemaDescription": TEXT}),
    "lever": ("hostedUrl", {"description": TEXT, "lists": [], "additional": ""}),
    "oracle": ("Title", {"ExternalDescriptionStr": TEXT}),
    "pinpoint": ("deadline_at", {"description": TEXT, "compensation_visible": True}),
    "recruitee": ("careers_url", {"description": TEXT}),
    "remoteok": ("position", {"description": TEXT}),
    "remotive": ("candidate_required_location", {"description": TEXT}),
    "rippling": ("workLocations", {}),
    "smartrecruiters": ("jobAd", {}),
    "teamtailor": ("_jobposting", {"content_html": TEXT}),
    "workable": ("shortcode", {"description": TEXT}),
    "workday": ("jobReqId", {"jobDescription": TEXT}),
}


def pay(lowest, highest, currency, period):
    return {"salary_min": lowest, "salary_max": highest, "salary_currency": currency, "salary_period": period}


NO_PAY = pay(None, None, None, None)


def place(locality, country, **more):
    return {"locality": locality, "country_code": country, **more}


def types(*names):
    return {"employment_type": list(names) or None}


def at(city, state, country):
    return {
        "address": {
            "postalAddress": {"addressLocality": city, "addressRegion": state, "addressCountry": country}
        }
    }


def components(*parts):
    keys = ("compensationType", "minValue", "maxValue", "currencyCode", "interval")
    return {"compensation": {"summaryComponents": [dict(zip(keys, part, strict=True)) for part in parts]}}


def fields_with(adapter, change):
    """What the adapter reads once `change` has rewritten each response's text."""
    fixture = Fixture(ROOT / "tests/fixtures" / adapter / "friendly")
    env = FixtureEnv(fixture, lambda answer: replace(answer, body=change(answer.body.decode()).encode()))
    return read(registry.load(adapter), env, fixture.meta.url)["fields"]


JSON_CASES = [
    ("greenhouse", {"first_published": None, "updated_at": "2026-05-01T10:00:00Z"}, {"posted_at": None}),
    ("greenhouse", {"title": " Cook  ", "location": {"name": " Berlin "}}, {"title": "Cook", "locality": "Berlin"}),
    ("greenhouse", {"pay_input_ranges": [{"min_cents": 5000, "max_cents": 7000, "currency_type": "USD"}]}, pay(50, 70, "USD", None)),
    ("greenhouse", {"content": escape(f'{TEXT}<div class="title">Annual base salary</div><div class="pay-range"><span>$90,000</span><span class="divider">&mdash;</span><span>$120,000 USD</span></div>')}, pay(90_000, 120_000, "USD", "year")),
    ("greenhouse", {"content": escape(f'{TEXT}<div class="title">Zone 1</div><div class="pay-range"><span>$90,000</span><span class="divider">&mdash;</span><span>$120,000 USD</span></div>')}, {"salary_min": 90_000, "salary_max": 120_000}),
    ("greenhouse", {"location": {"name": "Remote - US"}}, place(None, "US", remote="remote")),
    ("greenhouse", {"location": {"name": "Hybrid - Toronto, Ontario"}}, place("Toronto", "CA", remote="hybrid")),
    ("greenhouse", {"location": {"name": "Denver, CO; New York, NY"}}, place("Denver", "US")),
    ("greenhouse", {"location": {"name": "Hybrid"}, "offices": [{"location": None}, {"location": "Austin, TX, United States"}]}, place("Austin", "US", remote="hybrid")),
    ("greenhouse", {"location": {"name": "Remote"}, "offices": [{"location": "Austin, TX, United States"}]}, place(None, None, remote="remote")),
    ("greenhouse", {"metadata": [{"name": "Job Type", "value": ["Part-time", "Temporary"]}, {"name": "Remote", "value": None}]}, types("part_time", "temporary")),
    ("greenhouse", {"pay_input_ranges": [{"min_cents": 7_000_000, "max_cents": 9_000_000, "currency_type": "JPY"}], "content": escape(f"{TEXT}<div>Annual salary</div><div>¥7,000,000&mdash;¥9,000,000 JPY</div>")}, pay(7_000_000, 9_000_000, "JPY", "year")),
    ("lever", {"workplaceType": "unspecified", "categories": {"commitment": "Full-time (Remote)"}}, {"remote": "remote"} | types("full_time")),
    ("ashby", {"workplaceType": None, "isRemote": True}, {"remote": "remote"}),
    ("ashby", {"shouldDisplayCompensationOnJobPostings": False} | components(("Salary", 30, 40, "EUR", "1 HOUR")), NO_PAY | {"salary": None}),
    ("ashby", components(("Salary", None, None, "USD", "1 YEAR"), ("Salary", 30, None, "EUR", "1 HOUR")), pay(30, None, "EUR", "hour")),
    ("recruitee", {"city": "Remote", "locations": [], "location": "Remote job", "remote": True}, {"locality": None, "remote": "remote"}),
    ("oracle", {"WorkplaceTypeCode": "ACME_WFH", "WorkplaceType": "Fully Remote"}, {"remote": "remote"}),
    ("jobtech", {"workplace_model": {"label": "Hybridarbete"}}, {"remote": "hybrid"}),
    ("lever", {"workplaceType": "on-site"}, {"remote": "onsite"}),
    ("lever", {"workplaceType": "unspecified"}, {"remote": None}),
    ("lever", {"createdAt": 1767225600000}, {"posted_at": "2026-01-01T00:00:00Z"}),
    ("lever", {"salaryRange": {"min": 21.5, "max": 25, "currency": "CAD", "interval": "per-hour-wage"}}, pay(21.5, 25, "CAD", "hour")),
    ("lever", {"salaryRange": {"min": 2000, "max": 2500, "currency": "USD", "interval": "bi-week-salary"}}, pay(2000, 2500, "USD", None)),
    ("lever", {"salaryRange": {"min": 0, "max": 0, "currency": "USD", "interval": "per-year-salary"}}, NO_PAY),
    ("lever", {"country": None, "categories": {"location": "Lyon", "commitment": "Regular Full Time (Salary)"}}, place("Lyon", "FR") | types("full_time")),
    ("ashby", {"workplaceType": "Hybrid", "isRemote": True}, {"remote": "hybrid"}),
    ("ashby", {"workplaceType": "OnSite", "employmentType": "Intern"}, {"remote": "onsite"} | types("internship")),
    ("ashby", {"workplaceType": None, "isRemote": False}, {"remote": None}),
    ("ashby", {"location": "NYC Office"} | at("New York City", "NY", "USA"), place("New York City", "US")),
    ("ashby", {"location": "Europe", "secondaryLocations": []} | at("", "", "European Union"), place(None, None)),
    ("ashby", components(("EquityPercentage", 0.1, 0.3, None, "NONE"), ("Salary", 30, 40, "EUR", "1 HOUR")), pay(30, 40, "EUR", "hour")),
    ("ashby", components(("EquityCashValue", 9000, 12000, "USD", "1 YEAR")), NO_PAY),
    ("workable", {"telecommuting": False, "employment_type": "", "code": ""}, {"remote": None, "source_ref": None} | types()),
    ("workable", {"locations": [{"city": "Graz", "countryCode": "AT", "hidden": True}, {"city": "Linz", "countryCode": "AT"}]}, place("Linz", "AT")),
    ("smartrecruiters", {"location": {"city": "Graz", "country": "at", "remote": False, "hybrid": False}}, place("Graz", "AT", remote=None)),
    ("smartrecruiters", {"location": {"city": "Graz", "country": "at", "remote": False, "hybrid": True}}, {"remote": "hybrid"}),
    ("smartrecruiters", {"typeOfEmployment": {"id": "permanent", "label": "Full-time"}, "experienceLevel": {"id": "internship"}}, types("full_time", "internship")),
    ("smartrecruiters", {"compensation": {"min": 3000, "max": 4000, "currency": "EUR", "period": "MONTHLY"}}, pay(3000, 4000, "EUR", "month")),
    ("recruitee", {"published_at": "2026-07-27 15:33:54 UTC"}, {"posted_at": "2026-07-27T15:33:54Z"}),
    ("recruitee", {"employment_type_code": "parttime_fixed_term"}, types("part_time", "temporary")),
    ("recruitee", {"employment_type_code": "fulltime_permanent"}, types("full_time")),
    ("recruitee", {"employment_type_code": "freelance"}, types("contract")),
    ("recruitee", {"salary": {"min": "0", "max": None, "currency": "EUR", "period": "month"}}, NO_PAY),
    ("recruitee", {"salary": {"min": None, "max": "4200", "currency": "EUR", "period": "month"}}, pay(None, 4200, "EUR", "month")),
    ("recruitee", {"remote": False, "hybrid": True, "on_site": True}, {"remote": "hybrid"}),
    ("teamtailor", {"_jobposting": {"baseSalary": {"currency": "SEK", "value": {"value": "38000", "unitText": "MONTH"}}}}, pay(38_000, 38_000, "SEK", "month")),
    ("teamtailor", {"_jobposting": {"jobLocation": [{"address": {"addressLocality": "Graz", "addressRegion": "Europe", "addressCountry": "AT"}}]}}, place("Graz", "AT")),
    *(
        ("workday", {"location": text, "additionalLocations": [], "jobRequisitionLocation": {"country": {"alpha2Code": code}}}, place(town, code))
        for text, town, code in [
            ("US, OR, Beaverton", "Beaverton", "US"), ("USA.VA.Reston", "Reston", "US"), ("US-CA-San Jose", "San Jose", "US"),
            ("India, Pune", "Pune", "IN"), ("GBR - London", "London", "GB"), ("Ireland - Dublin", "Dublin", "IE"),
            ("CAN.ON.Toronto", "Toronto", "CA"), ("TX - Austin", "Austin", "US"), ("US, Remote", None, "US"),
        ]
    ),
    ("workday", {"remoteType": "Fully Remote"}, {"remote": "remote"}),
    ("workday", {"remoteType": "Partially Remote"}, {"remote": "hybrid"}),
    ("workday", {"remoteType": "Not Remote"}, {"remote": "onsite"}),
    ("workday", {"timeType": "Part time"}, types("part_time")),
    ("bamboohr", {"locationType": "2", "isRemote": None}, {"remote": "hybrid"}),
    ("bamboohr", {"locationType": "1", "location": {"city": None, "state": None}, "atsLocation": {"city": "Halifax", "province": "Nova Scotia", "country": "Canada"}}, place("Halifax", "CA", remote="remote")),
    ("bamboohr", {"location": {"city": "Leeds", "state": "United Kingdom"}}, place("Leeds", "GB")),
    ("bamboohr", {"compensation": "$60,000 - $70,000 per year", "location": {"city": "Halifax", "addressCountry": "Canada"}}, pay(60_000, 70_000, "CAD", "year")),
    ("bamboohr", {"compensation": "DOE"}, NO_PAY),
    ("bamboohr", {"employmentStatusLabel": "Contractor"}, types("contract")),
    ("breezy", {"location": {"is_remote": True, "remote_details": {"value": "hybrid"}}, "locations": []}, {"remote": "hybrid"}),
    ("breezy", {"locations": [{"city": "Graz", "name": "Graz, AT"}, {"city": "Linz", "name": "Linz, AT", "primary": True, "country": {"id": "AT"}}]}, place("Linz", "AT")),
    ("breezy", {"type": {"id": "partTime"}}, types("part_time")),
    ("rippling", {"workLocations": ["AR"]}, place(None, "US")),
    ("rippling", {"workLocations": ["Hybrid (Boston, Massachusetts, US)"]}, place("Boston", "US", remote="hybrid")),
    ("rippling", {"employmentType": {"label": "HOURLY_PT", "id": "Hourly, part-time"}}, types("part_time")),
    ("rippling", {"employmentType": {"label": "TEMP", "id": "Temporary / Intern"}}, types("internship", "temporary")),
    ("pinpoint", {"compensation_visible": False, "compensation": "£30,000", "compensation_minimum": 30_000}, NO_PAY | {"salary": None}),
    ("pinpoint", {"compensation": "", "compensation_minimum": 2000, "compensation_maximum": 2400, "compensation_currency": "USD", "compensation_frequency": "two_weeks"}, pay(2000, 2400, "USD", None)),
    ("pinpoint", {"employment_type": "fixed_term_full_time"}, types("full_time", "temporary")),
    ("pinpoint", {"employment_type": "permanent_full_time"}, types("full_time")),
    ("pinpoint", {"workplace_type": "remote", "location": {"name": "Remote", "city": "Leeds", "province": ""}}, {"locality": "Leeds", "remote": "remote"}),
    ("join", {"settings": {"showSalary": False}}, NO_PAY),
    ("join", {"workplaceType": "REMOTE", "employmentType": {"googleType": "INTERN"}}, {"remote": "remote"} | types("internship")),
    ("oracle", {"WorkplaceTypeCode": None, "Language": "US", "ContentLocale": None}, {"remote": None, "language": "en"}),
    ("oracle", {"PrimaryLocation": "United States", "PrimaryLocationCountry": "US", "secondaryLocations": []}, place(None, "US")),
    ("remoteok", {"salary_min": 0, "salary_max": 0, "location": "Pune, "}, NO_PAY | {"location": "Pune", "remote": None}),
    ("remoteok", {"position": "Küchenchef".encode().decode("latin-1")}, {"title": "Küchenchef"}),
    ("remoteok", {"position": "Chef – Küche".encode().decode("cp1252")}, {"title": "Chef – Küche"}),
    ("remoteok", {"description": f"{TEXT}<br/><br/>Please mention the word **TIDY** and tag RMTI= when applying."}, {"description": TEXT[3:-4]}),
    ("remotive", {"candidate_required_location": "USA"}, place(None, "US", remote="remote")),
    ("remotive", {"candidate_required_location": "USA, Canada", "job_type": ""}, place(None, None) | types()),
    ("remotive", {"candidate_required_location": "Singapore", "job_type": "freelance"}, place(None, "SG") | types("contract")),
    ("remotive", {"salary": "$50-$75 /hour"}, {"salary_min": 50, "salary_max": 75, "salary_period": "hour"}),
    ("remotive", {"salary": "$45,000 - $50,000"}, {"salary_min": 45_000, "salary_max": 50_000}),
    ("arbeitnow", {"remote": False, "job_types": ["berufserfahren"]}, {"remote": None} | types()),
    ("arbeitnow", {"job_types": ["Werkstudent", "Teilzeit"], "created_at": 1767225600}, {"posted_at": "2026-01-01T00:00:00Z"} | types("part_time")),
    ("arbeitnow", {"description": f'{TEXT}<p>Find more <a href="https://www.arbeitnow.com/english-speaking-jobs">English Speaking Jobs in Germany</a> on Arbeitnow</a>'}, {"description": TEXT[3:-4]}),
    ("himalayas", {"minSalary": None, "maxSalary": None, "salaryPeriod": "annual", "currency": "USD"}, NO_PAY),
    ("himalayas", {"companyName": "name", "companySlug": "tidewrack", "locationRestrictions": []}, place(None, None, organization="tidewrack")),
    ("himalayas", {"employmentType": "Contractor", "locationRestrictions": ["Spain", "Portugal"]}, place(None, None) | types("contract")),
    ("jobtech", {"publication_date": "2026-07-08T00:30:00"}, {"posted_at": "2026-07-08T00:30:00+02:00"}),
    ("jobtech", {"workplace_address": {"city": None, "municipality": "Umeå", "country_code": "199"}}, place("Umeå", "SE")),
    ("jobtech", {"workplace_address": {"country": "Norge", "country_code": "155"}}, place(None, "NO")),
    ("jobtech", {"duration": {"label": "Tillsvidare"}, "working_hours_type": {"label": "Deltid"}, "scope_of_work": {"min": 50, "max": 75}}, types("part_time") | {"workload": "50-75%"}),
]  # fmt: skip


@pytest.mark.parametrize(("adapter", "keys", "wanted"), JSON_CASES, ids=lambda value: f"{value!s:.40}")
def test_an_oddity_of_a_json_source(adapter, keys, wanted):
    (telling, plain), ads = ADS[adapter], []

    def changed(found):
        ads.extend(re.findall(f'"{telling}"', found[0]))
        document = json.loads(found[0], object_hook=lambda ad: ad | plain | keys if telling in ad else ad)
        return json.dumps(document)

    whole_or_embedded = r'(?s)\A\s*[\[{].*|\{\s*"props".*(?=</script>)'
    fields = fields_with(adapter, lambda text: re.sub(whole_or_embedded, changed, text))
    assert ads
    assert {name: fields.get(name) for name in wanted} == wanted


XML_CASES = [
    ("personio", {"schedule": "part-time", "employmentType": "intern"}, types("internship", "part_time")),
    ("personio", {"schedule": "full-time", "employmentType": "freelance"}, types("contract", "full_time")),
    ("personio", {"schedule": "full-or-part-time", "employmentType": "temporary"}, types("full_time", "part_time", "temporary")),
    ("personio", {"salaryInformation": "<min>18.50</min><currencyCode>EUR</currencyCode><type>hourly</type>"}, pay(18.5, None, "EUR", "hour")),
    ("personio", {"office": "Remote", "additionalOffices": ""}, {"locality": None, "remote": "remote"}),
    ("teamtailor", {"remoteStatus": "fully"}, {"remote": "remote"}),
    ("teamtailor", {"remoteStatus": "none"}, {"remote": None}),
    ("weworkremotely", {"title": "Remote: Lead: Payments"}, {"organization": "Remote", "title": "Lead: Payments"}),
    ("weworkremotely", {"region": "Anywhere in the World"}, place(None, None, remote="remote")),
    ("xmljobs", {"date": "<![CDATA[ Mon, 27 Jul 2026 15:33:54 UTC ]]>"}, {"posted_at": "2026-07-27T15:33:54Z"}),
    ("xmljobs", {"jobtype": "<![CDATA[fulltime, contract]]>", "city": "<![CDATA[ ]]>"}, types("contract", "full_time") | {"locality": None}),
    ("xmljobs", {"remotetype": "Hybrid remote"}, {"remote": "hybrid"}),
    ("xmljobs", {"city": "", "state": "", "country": "", "location": "Graz, Austria", "remotetype": "", "workplaceTypes": "On-site"}, place("Graz", "AT", remote="onsite")),
    ("xmljobs", {"date": "", "datePosted": "2026-07-27", "jobtype": "", "job_type": "PART_TIME"}, {"posted_at": "2026-07-27"} | types("part_time")),
    ("xmljobs", {"salary": "", "salaries": "<salary><lowEnd><amount>3000</amount><currencyCode>EUR</currencyCode></lowEnd><period>MONTHLY</period></salary>"}, pay(3000, None, "EUR", "month")),
    ("feed", {"board:companyName": "Tidewrack", "board:closingDate": "2026-08-01"}, {"organization": "Tidewrack", "valid_through": "2026-08-01"}),
    ("feed", {"title": "<![CDATA[Cook &amp; Baker]]>"}, {"title": "Cook & Baker"}),
]  # fmt: skip


@pytest.mark.parametrize(("adapter", "elements", "wanted"), XML_CASES, ids=lambda value: f"{value!s:.40}")
def test_an_oddity_of_an_xml_source(adapter, elements, wanted):
    def changed(text):
        for name, inner in elements.items():
            text = re.sub(rf"(?s)<{name}>.*?</{name}>", "", text)
            text = re.sub(r"<(?:position|item|job)>", rf"\g<0><{name}>{inner}</{name}>", text)
        return text

    fields = fields_with(adapter, changed)
    assert {name: fields.get(name) for name in wanted} == wanted
