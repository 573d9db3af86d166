"""Made-up ad pages with the bulk of real ones: about 100 KB and 1,000 elements, a third with markup."""

import gzip
import json
import random
from pathlib import Path

_JOBS = ("Survey Technician", "Data Engineer", "Payroll Analyst", "Store Manager", "Night Nurse", "Buyer")
_TOWNS = ("Leeds, UK", "Austin, TX", "Berlin, Germany", "Toronto, ON", "Dublin, Ireland", "Lyon, France")
_FIRMS = ("Fernway", "Quillby", "Brightwater", "Northwind", "Veltra", "Lumen Robotics", "Stone Mill")
_SUBJECTS = ("You will", "With the team, you will", "In this role you will", "From the first week you will")
_VERBS = ("plan", "review", "improve", "measure", "document", "repair", "explain", "schedule", "audit")
_THINGS = ("the instruments", "our monthly reports", "each delivery", "the new depot", "supplier contracts")
_ENDS = ("for our largest customers", "before they are due", "and teach others to do it", "across four sites")
_SECTIONS = ("About the role", "Responsibilities", "Requirements", "Nice to have", "Benefits")


def saved_pages(folder: Path) -> list[bytes]:
    """Real pages to use instead."""
    if not (files := sorted(folder.glob("*.html*"))):
        raise SystemExit(f"{folder} holds no .html or .html.gz file")
    return [gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files]


def made_up_page(number: int) -> bytes:
    """Each fifty numbers share a site, and so its class names."""
    draw, site = random.Random(number), random.Random(number // 50)
    firm, title, town = site.choice(_FIRMS), f"{draw.choice(_JOBS)} {number}", draw.choice(_TOWNS)
    classes = [f"c{site.getrandbits(24):x} u-{site.getrandbits(8)}" for _ in range(120)]

    def sentence() -> str:
        return " ".join(map(draw.choice, (_SUBJECTS, _VERBS, _THINGS, _ENDS))) + f" ({draw.randrange(99)})."

    def boxed(inner: str, depth: int = 2) -> str:
        return (
            "".join(f'<div class="{site.choice(classes)}">' for _ in range(depth)) + inner + "</div>" * depth
        )

    def links(count: int) -> str:
        items = (
            f'<li class="{site.choice(classes)}"><a href="/p/{n}"><span>Topic {n}</span></a></li>'
            for n in range(count)
        )
        return f"<ul>{''.join(items)}</ul>"

    body = f"<p>{firm} is looking for a {title}. {sentence()} {sentence()}</p>"
    for heading in _SECTIONS:
        items = "".join(f"<li><span>{sentence()}</span></li>" for _ in range(6))
        body += f"<h3>{heading}</h3><p>{sentence()} <b>{sentence()}</b> {sentence()}</p><ul>{items}</ul>"
    body += f"<p>The salary range is ${50_000 + number:,} - $170,000 a year. This is a hybrid role.</p>"
    posting = {
        "@context": "https://schema.org",
        "@type": "JobPosting",
        "title": title,
        "description": body,
        "datePosted": "2026-12-01",
        "hiringOrganization": {"@type": "Organization", "name": firm},
        "jobLocation": {"@type": "Place", "address": town},
    }
    markup = f'<script type="application/ld+json">{json.dumps(posting)}</script>' if number % 3 == 0 else ""
    facts = {"Location": town, "Job type": "Full time", "Posted": "1 December 2026", "Team": "Operations"}
    teasers = (
        boxed(f'<a href="/jobs/{n}">{draw.choice(_JOBS)}</a><p>{draw.choice(_TOWNS)}</p>') for n in range(8)
    )
    fields = (boxed(f'<label for="f{n}">Question {n}</label><input id="f{n}">') for n in range(15))
    tags = (f'<meta name="m{n}" content="{n}"><link rel="preload" href="/{n}.js">' for n in range(15))
    rules = (f".{name[:6]}{{margin:0 auto;padding:{n}px;color:#123456}}" for n, name in enumerate(classes))
    terms = (boxed(f"<dt>{term}</dt><dd>{value}</dd>") for term, value in facts.items())
    return f"""<!doctype html><html lang="en"><head><meta charset="utf-8">
        <title>{title} | {firm} Careers</title>{"".join(tags)}{markup}
        <style>{"".join(rules) * 4}</style>
        <script>{"function track(event){window.queue.push([event,Date.now()])};" * 600}</script></head><body>
        <div class="cookie-banner">{boxed("We use cookies to count visits. " * 10)}</div>
        <header>{boxed(links(10))}<nav>{boxed(links(80))}</nav></header>
        <main>{boxed(f"<h1>{title}</h1>" + "".join(terms), 5)}
        {boxed(body, 6)}<form>{"".join(fields)}<button>Apply now</button></form>
        <h2>Similar jobs</h2>{boxed("".join(teasers))}</main>
        <footer>{"".join(boxed(links(15)) for _ in range(5))}© 2026 {firm}</footer></body></html>""".encode()
