"""Indeed-style XML: one file with all of a publisher's open ads."""

from compression import zstd

import msgspec

from jobcache.kit import Address, CitingEnv, Cursor, Entry, ListAdapter, Node, Page, ParsedAd, XmlList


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
        # A file can hold a gigabyte, so its ads wait compressed.
        return Page(
            Entry(job["url"].text, Node(zstd.compress(msgspec.msgpack.encode(job.value), 1), job.path))
            for job in XmlList(env, at.url, "job", "xmljobs")
        )

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), Node(msgspec.msgpack.decode(zstd.decompress(entry.node.value)), entry.node.path)
        ad.take(
            job,
            source_ref="referencenumber|reference|requisitionid",
            title="title",
            organization="company",
            organization_url="website",
            locality="city",
            region="state",
            country_code="country",
            description_html="description",
            employment_type="jobtype",
            salary="salary",
            remote="remotetype",
            posted_at="date",
            valid_through="expirationdate",
        )
        if job["remote"].text.lower() in ("true", "yes", "1"):
            ad.fill("remote", "remote", job["remote"])
        return ad
