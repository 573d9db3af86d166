"""A made-up web of careers pages and boards."""

import httpx

SITE = "https://acme.example"


def web(pages, asked=None):
    """Answers by URL, or by path on SITE, with or without the query. All else is 404."""

    def answer(request):
        url = str(request.url)
        if asked is not None and request.url.path != "/robots.txt":
            asked.append(url)
        body = pages.get(
            url.removeprefix(SITE), None if url.startswith(SITE) else pages.get(url.split("?")[0])
        )
        if isinstance(body, int):
            return httpx.Response(body)
        if isinstance(body, dict | list):
            return httpx.Response(200, json=body)
        kind = "text/html" if (body or "").startswith("<") else "text/plain"
        return httpx.Response(200 if body else 404, text=body, headers={"content-type": kind})

    return httpx.MockTransport(answer)


def greenhouse(slug, name, text="You will plan the week's work.", title="Planner", link=None):
    url = link or f"https://job-boards.greenhouse.io/{slug}/jobs/7"
    ad = {"id": 7, "title": title, "company_name": name, "absolute_url": url, "content": text}
    return {f"https://boards-api.greenhouse.io/v1/boards/{slug}/jobs": {"jobs": [ad]}}


def ashby(slug, page_title="Jobs", text="You will weld frames.", title="Welder"):
    page = f"https://jobs.ashbyhq.com/{slug}"
    ad = {"id": "a1", "title": title, "jobUrl": f"{page}/a1", "descriptionHtml": f"<p>{text}</p>"}
    return {
        f"https://api.ashbyhq.com/posting-api/job-board/{slug}": {"jobs": [ad]},
        page: f"<title>{page_title}</title>",
    }


def job(title, town):
    return f"""<details><summary>{title}</summary><p>Location: {town}, UK</p>
    <p>We are looking for someone to join our team in {town}, on five early shifts in each week.</p>
    <h4>Requirements</h4><ul><li>Two years of experience</li><li>A calm head</li></ul></details>"""
