"""Boards and feeds in their real formats, behind an httpx transport. Tests change them between collects."""

import hashlib
import json

import httpx

TEXT = "<p>You bake our bread before the town wakes up, and you keep the ovens clean for the day shift.</p>"


class Sites:
    def __init__(self):
        self.answers = {}  # by URL, less its query: a body, a status, or a function of the request
        self.asked = []
        self.transport = httpx.MockTransport(self.answer)

    def greenhouse(self, name, numbers, at="https://job-boards.greenhouse.io/{name}/jobs/{n}", **members):
        jobs = [
            {"id": n, "title": f"Baker {n}", "content": TEXT, "absolute_url": at.format(name=name, n=n)}
            | members
            for n in numbers
        ]
        listed = {"jobs": jobs, "meta": {"total": len(jobs)}}
        self.answers[f"https://boards-api.greenhouse.io/v1/boards/{name}/jobs"] = json.dumps(listed)
        return f"https://job-boards.greenhouse.io/{name}"

    def xml(self, url, ads, title="Baker"):
        jobs = "".join(f"<job><title>{title}</title><url>{ad}</url></job>" for ad in ads)
        self.answers[url] = f"<source><publisher>Acme</publisher>{jobs}</source>"
        return url

    def sitemap(self, url, ads):
        entries = "".join(f"<url><loc>{ad}</loc></url>" for ad in ads)
        self.answers[url] = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
        return url

    def page(self, url, marked_up=True, **members):
        job = {"@type": "JobPosting", "title": "Baker", "description": TEXT} | members
        markup = f'<script type="application/ld+json">{json.dumps(job)}</script>' * marked_up
        duties = "<h2>Responsibilities</h2><ul><li>Bake</li></ul><h2>Requirements</h2><ul><li>Care</li></ul>"
        self.answers[url] = (
            f"<html lang=en>{markup}<h1>Baker</h1>{TEXT * 5}{duties}<a href=/apply>Apply now</a>"
        )
        return url

    def careers(self, url, board):
        self.answers[url] = f'<html><title>Careers</title><iframe src="{board}"></iframe></html>'
        return url

    def answer(self, request):
        self.asked.append(url := str(request.url.copy_with(query=None)))
        answer = self.answers.get(url, 404)
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, httpx.Response):
            return answer
        if isinstance(answer, int):
            return httpx.Response(answer)
        etag = f'"{hashlib.sha256(answer.encode()).hexdigest()[:16]}"'
        if request.headers.get("if-none-match") == etag:
            return httpx.Response(304, headers={"etag": etag})
        kind = {"{": "application/json", "<h": "text/html"}
        content_type = next((kind[start] for start in kind if answer.startswith(start)), "application/xml")
        return httpx.Response(200, text=answer, headers={"etag": etag, "content-type": content_type})
