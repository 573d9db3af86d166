"""The CPU that an adapter spends on a 5 KB ad from a list, as lists and recordings grow."""

import html
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from jobcache.device.env import open_env
from jobcache.kit import registry
from jobcache.kit.recording import Recorder, Replay

XML = "https://acme.example/jobs.xml"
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


def serving(body: Iterator[bytes]) -> httpx.MockTransport:
    pieces = list(body)
    return httpx.MockTransport(
        lambda request: httpx.Response(
            404 if request.url.path == "/robots.txt" else 200, content=iter(pieces)
        )
    )


def measure(source: str, transport: httpx.BaseTransport) -> tuple[float, float, int]:
    """CPU milliseconds an ad, to list them all and to observe up to a thousand, and the requests made."""
    adapter, env = registry.chain(source)[0], open_env(source, transport)
    started = time.process_time()
    urls = adapter.discover(source, env).urls
    listing = (time.process_time() - started) / len(urls)
    adapter.observe(urls[0], env)  # loads the tables
    started, sample = time.process_time(), urls[:1000]
    for url in sample:
        adapter.observe(url, env)
    return listing * 1000, (time.process_time() - started) / len(sample) * 1000, env.requests


def record_and_load(count: int) -> tuple[float, float, float]:
    """A recording's megabytes, and the CPU seconds to make it and to open it."""
    with tempfile.TemporaryDirectory() as folder:
        path, site = Path(folder, "list.har"), serving(xml(count))
        started = time.process_time()
        with Recorder(path, site) as recorder, open_env(XML, recorder).stream(XML) as (_, pieces):
            sum(map(len, pieces))
        recorded = time.process_time()
        Replay(path)
        return path.stat().st_size / 1e6, recorded - started, time.process_time() - recorded


def main() -> None:
    scale = 1 if "--quick" in sys.argv else 10
    print(f"{'source':<12}{'ads':>9}{'list ms/ad':>12}{'observe ms/ad':>15}{'requests':>10}")
    for name, source, make, count in (
        ("greenhouse", "https://job-boards.greenhouse.io/acme", greenhouse, 200 * scale),
        ("xmljobs", XML, xml, 200 * scale),
        ("xmljobs", XML, xml, 2_000 * scale),
    ):
        listing, observing, requests = measure(source, serving(make(count)))
        print(f"{name:<12}{count:>9,}{listing:>12.3f}{observing:>15.3f}{requests:>10}")
    for count in (200 * scale, 2_000 * scale):
        size, recording, loading = record_and_load(count)
        print(
            f"A HAR file of {size:.0f} MB takes {recording:.2f} CPU s to record, and {loading:.2f} to open."
        )


if __name__ == "__main__":
    main()
