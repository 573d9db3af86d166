"""The ad inside an app's state, found by the names that developers commonly give its keys."""

from typing import Any

from jobcache.kit.html.document import MAX_POSTINGS, Document, Posting, is_a
from jobcache.kit.html.scripts import objects_in

MIN_DESCRIPTION_LENGTH = 150

# For each JobPosting property, the keys that may hold it, best first, in lower case and without "_".
_KEYS = {
    "title": "jobtitle postingtitle positiontitle positionname jobname title name",
    "description": (
        "jobdescriptionhtml descriptionhtml htmldescription jobdescription sanitizedjobdescription "
        "fulldescription description contenthtml content bodyhtml body"
    ),
    "responsibilities": "responsibilities tasks",
    "qualifications": "qualifications requirements minimumqualifications",
    "jobBenefits": "benefits",
    "hiringOrganization": "hiringorganization companyname employername organizationname company employer",
    "jobLocation": (
        "joblocation formattedlocation locationname primarylocation location locations locationnames city"
    ),
    "jobLocationType": "workplacetype remotetype locationtype workmode",
    "employmentType": "employmenttype jobtype jobtypes contracttype timetype schedule type",
    "datePosted": (
        "dateposted posteddate postedat postedon postingdate publishedat publisheddate datepublished "
        "publicationdate"
    ),
    "validThrough": "validthrough closingdate applicationdeadline deadline expiresat expirydate",
    "baseSalary": "basesalary salarytext salaryrange salary compensation",
}
_ADDRESS_KEYS = {
    "addressLocality": "addresslocality city cityname town",
    "addressRegion": "addressregion state region",
    "addressCountry": "addresscountry countrycode country countryname",
}
_PAY_KEYS = {
    "minValue": "minvalue min minimum from salarymin minsalary salaryfrom",
    "maxValue": "maxvalue max maximum to salarymax maxsalary salaryto",
    "currency": "currency currencycode salarycurrency",
    "unitText": "unittext period interval unit salaryperiod",
}
_TITLES, _DESCRIPTIONS = (frozenset(_KEYS[name].split()) for name in ("title", "description"))
# A product or a blog post has a title and a description too.
_ONLY_JOBS_HAVE = {
    "jobtitle", "postingtitle", "positiontitle", "jobdescription", "jobdescriptionhtml",
    "sanitizedjobdescription", "jobid", "jobtype", "employmenttype", "contracttype", "workplacetype",
    "requisitionid", "applyurl", "applicationurl", "salary", "salaryrange", "salarymin", "hiringorganization",
    "joblocation", "department", "departments", "responsibilities", "qualifications",
}  # fmt: skip


def postings_in_state(document: Document) -> list[Posting]:
    """The objects in the page's app state that describe a job, in the shape of a JobPosting."""
    found = []
    for name, state in document.app_state.items():
        for item in objects_in(state):
            if posting := item if "title" in item and is_a(item, "JobPosting") else _as_posting(item):
                found.append(Posting(posting, f"$[{name!r}].", "html"))
                if len(found) == MAX_POSTINGS:
                    return found
    return found


def _as_posting(item: dict[str, Any]) -> dict[str, Any] | None:
    if not 3 <= len(item) <= 300 or not any(key[-4:] in ("itle", "name", "Name") for key in item):
        return None
    members = _plainly_named(item)
    if any(keys.isdisjoint(members) for keys in (_TITLES, _DESCRIPTIONS, _ONLY_JOBS_HAVE)):
        return None
    posting = _renamed(members, _KEYS)
    if isinstance(text := posting["description"], dict):
        text = posting["description"] = text.get("html") or text.get("rendered") or text.get("text")
    if not (
        isinstance(posting["title"], str) and isinstance(text, str) and len(text) >= MIN_DESCRIPTION_LENGTH
    ):
        return None
    place = posting.get("jobLocation")
    place = place[0] if isinstance(place, list) else place
    if address := _renamed(_plainly_named(place) if isinstance(place, dict) else members, _ADDRESS_KEYS):
        posting["jobLocation"] = address if "addressLocality" in address else place
    pay = posting.get("baseSalary")
    stated = pay if isinstance(pay, dict) else {key: members[key] for key in members if "salary" in key}
    if (figures := _renamed(_plainly_named(stated), _PAY_KEYS)).keys() & {"minValue", "maxValue"}:
        posting["baseSalary"] = figures
    return posting | {"url": members.get("url")}


def _plainly_named(item: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("_", "").lower(): value for key, value in item.items() if value}


def _renamed(members: dict[str, Any], keys: dict[str, str]) -> dict[str, Any]:
    return {
        name: members[key]
        for name, choices in keys.items()
        if (key := next((key for key in choices.split() if key in members), None))
    }
