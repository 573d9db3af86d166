"""What the workspace tests share: a small web of job ads, and a workspace on a running server."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass

import httpx

from jobcache.workspace import Workspace
from jobcache.workspace.storage.links import address

DUTIES = {
    "Data Engineer": "Build pipelines in Python and SQL. Schedule them with Airflow and tend the warehouse.",
    "Analytics Engineer": "Model the warehouse in SQL. Build dashboards and pipelines for our analysts.",
    "Pastry Chef": "Bake croissants and tarts before dawn. Order flour, butter and fruit for the kitchen.",
    "Ward Nurse": "Care for patients on a surgical ward. Give medication and keep clinical records.",
}


class Web:
    """Employers' sites. Tests change `ads`, and read `fetched`."""

    def __init__(self):
        self.ads, self.statuses, self.redirects, self.fetched = {}, {}, {}, []
        self.transport = httpx.MockTransport(self._answer)
        self.data, self.analytics, self.chef, self.nurse = (
            self.publish(f"https://acme.example/jobs/{number}", title) for number, title in enumerate(DUTIES)
        )

    def publish(self, url, title, **more):
        self.ads[url] = {
            "@context": "https://schema.org",
            "@type": "JobPosting",
            "title": title,
            "description": f"<p>{DUTIES.get(title, 'Help us with whatever the day brings.')}</p>" * 3,
            "inLanguage": "en",
            "datePosted": "2027-01-02",
            "hiringOrganization": {"@type": "Organization", "name": "Acme"},
            "jobLocation": {"address": {"addressLocality": "Berlin", "addressCountry": "DE"}},
        } | more
        return url

    def _answer(self, request):
        url = str(request.url.copy_with(query=None))
        # A parameter is ignored, unless an ad was published under it.
        named = (f"{url}?{name}={value}" for name, value in request.url.params.items())
        url = next((each for each in named if each in self.ads), url)
        if url.endswith("/robots.txt"):
            return httpx.Response(404)
        self.fetched.append(url)
        if url in self.redirects:
            return httpx.Response(302, headers={"location": self.redirects[url]})
        if url in self.statuses:
            return httpx.Response(self.statuses[url])
        if url not in self.ads:
            return httpx.Response(
                200, html=f"<title>Diary</title><p>{'Today it rained on the garden. ' * 30}</p>"
            )
        markup = json.dumps(self.ads[url]).replace("<", "\\u003c")
        return httpx.Response(
            200, html=f'<html lang="en"><script type="application/ld+json">{markup}</script>'
        )


@dataclass
class Served:
    url: str
    workspace: Workspace
    down: Callable | None = None  # A context in which the server is stopped.

    def link(self, name="edit"):
        return address(self.url, self.workspace.links[name])

    def call(self, method, path, key=None, **options):
        key = self.workspace.links["edit"] if key is None else key
        headers = {"authorization": f"Bearer {key}"} if key else {}
        return _client.request(method, f"{self.url}/api/{path}", headers=headers, **options)


_client = httpx.Client(trust_env=False, timeout=60, limits=httpx.Limits(max_keepalive_connections=0))


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def everything_in(workspace):
    """All that a link could change, for comparing before and after."""
    with workspace.document.reading():
        return workspace.document.doc.get_update(), workspace.document.file.run("select * from private")


def stored(cache):
    """Every byte of the shared store, and of the snapshot and index beside it."""
    paths = (each for path in cache.store.path.parent.glob("jobs.db*") for each in (path, *path.rglob("*")))
    return b"".join(path.read_bytes() for path in paths if path.is_file())
