"""The CPU that an adapter spends on a 5 KB ad from a list, and that a large XML file costs."""

import html
import json
import sys
import time
from collections.abc import Iterator

import httpx

from jobcache.device.env import open_env
from jobcache.kit import registry

PARAGRAPH = (
    "<p>You will look after the instruments that our survey boats take to sea, and train the crews who use "
    "them. We value careful work &amp; clear writing.</p><ul><li>Calibrate sonar heads and log the results"
    "</li><li>Plan repairs with the workshop</li></ul>"
)


def description(number: int) -> str:
    return f"{PARAGRAPH * 20}<p>Salary: ${50_000 + number:,} - $170,000 a year</p>"


def greenhouse(count: int) -> Iterator[bytes]:
    jobs = [
        {
            "id": number,
            "title": f"Technician {number}",
            "location": {"name": "Portland, ME"},
            "first_published": "2026-12-01T10:00:00-05:00",
            "content": html.escape(description(number)),
        }
        for number in range(1, count + 1)
    ]
    yield json.dumps({"jobs": jobs}).encode()


def xml(count: int) -> Iterator[bytes]:
    yield b"<source>"
    for number in range(count):
        yield (
            f"<job><title>Technician {number}</title><url>https://acme.example/jobs/{number}</url>"
            f"<city>Portland</city><description><![CDATA[{description(number)}]]></description></job>"
        ).encode()
    yield b"</source>"


def measure(source: str, body: Iterator[bytes]) -> tuple[float, float]:
    """CPU milliseconds an ad, to list them all and to observe up to a thousand."""
    pieces = list(body)

    def answer(request: httpx.Request) -> httpx.Response:
        return httpx.Response(404 if request.url.path == "/robots.txt" else 200, content=iter(pieces))

    adapter, env = registry.chain(source)[0], open_env(source, httpx.MockTransport(answer))
    started = time.process_time()
    urls = adapter.discover(source, env).urls
    listing = (time.process_time() - started) / len(urls)
    adapter.observe(urls[0], env)  # loads the tables
    started, sample = time.process_time(), urls[:1000]
    for url in sample:
        adapter.observe(url, env)
    return listing * 1000, (time.process_time() - started) / len(sample) * 1000


def main() -> None:
    scale = 1 if "--quick" in sys.argv else 10
    print(f"{'source':<12}{'ads':>9}{'list ms/ad':>12}{'observe ms/ad':>15}")
    for name, source, make, count in (
        ("greenhouse", "https://job-boards.greenhouse.io/acme", greenhouse, 200 * scale),
        ("xmljobs", "https://acme.example/jobs.xml", xml, 200 * scale),
        ("xmljobs", "https://acme.example/jobs.xml", xml, 2_000 * scale),
    ):
        listing, observing = measure(source, make(count))
        print(f"{name:<12}{count:>9,}{listing:>12.3f}{observing:>15.3f}")


if __name__ == "__main__":
    main()
