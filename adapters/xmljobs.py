"""Indeed-style XML: one file with all of a publisher's open ads."""

from jobcache.kit import Address, CitingEnv, Cursor, Entry, ListAdapter, Node, Page, ParsedAd, XmlList
from jobcache.kit.base.xmlrecord import bare_name

# Indeed's element names come first, then those of LinkedIn and other sites that use its format.
ELEMENTS = {
    "source_ref": "referencenumber reference requisitionid referenceid partnerjobid",
    "title": "title",
    "organization": "company",
    "organization_url": "website",
    "location": "location",
    "locality": "city",
    "region": "state",
    "country_code": "country",
    "description_html": "description",
    "employment_type": "jobtype employmenttype",
    "salary": "salary",
    "remote": "remotetype workplacetypes",
    "posted_at": "date dateposted publishdate listdate",
    "valid_through": "expirationdate expirydate",
}


class XmlJobs(ListAdapter):
    id = "xmljobs"
    label = "Indeed-style XML"
    homepage = "https://docs.indeed.com/job-sync-xml/xml-feed"
    method = "feed"
    patterns = (r"https?://[^/]+/[^?#]*\.xml(?:\.gz)?(?:$|\?)",)
    scope = (r"https?://",)
    generic = True
    any_host = True

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        return Page(map(_entry, XmlList(env, at.url, "job", "xmljobs")))

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        elements = _elements(job)
        for name, spellings in ELEMENTS.items():
            ad.take(_first(elements, spellings), **{name: ""})
        ad.take(
            job["salaries.salary.0"],
            salary_min="lowEnd.amount",
            salary_max="highEnd.amount",
            salary_currency="lowEnd.currencyCode|highEnd.currencyCode",
            salary_period="period",
        )
        if (flag := _first(elements, "remote isremote")).text.lower() in ("true", "yes", "1"):
            ad.fill("remote", "remote", flag)
        return ad


def _entry(job: Node) -> Entry:
    elements = _elements(job)
    link = _first(elements, "url joburl link applyurl")
    return Entry(link.text, job, id=_first(elements, ELEMENTS["source_ref"]).text)


def _elements(job: Node) -> dict[str, Node]:
    tags = job.value if isinstance(job.value, dict) else ()
    return {bare_name(tag): element for tag in tags if (element := job[tag]).text}


def _first(elements: dict[str, Node], spellings: str) -> Node:
    return next((elements[name] for name in spellings.split() if name in elements), Node(None))
