"""`make run`, and then two more collects, on a loopback site that throttles, moves, redirects and empties."""

import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import jobcache
from tests.device.sites import Site, job_page
from tests.support import ROOT, missing

JOBS = {f"/jobs/{4100 + number}-baker": f"Baker, shift {number}" for number in range(12)}
CAREERS = "<title>Careers</title><h1>Open jobs</h1>" + "".join(
    f'<li><a href="{path}">{title}</a></li>' for path, title in JOBS.items()
)


def publish(site, jobs):
    """Every seventh request for an ad is throttled."""
    requests = count(1)

    def throttled(page):
        return lambda handler: page if next(requests) % 7 else (429, {"retry-after": 0.1}, "")

    site.pages = {path: throttled(job_page(title)) for path, title in jobs.items()}
    entries = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in jobs)
    site.pages["/sitemap.xml"] = 200, {"content-type": "application/xml"}, f"<urlset>{entries}</urlset>"
    site.pages["/careers"] = 200, {"content-type": "text/html"}, CAREERS


def test_make_run_and_the_collects_after_it(tmp_path, monkeypatch, request):
    if not shutil.which("make"):
        missing("make is not installed")
    site = Site()
    request.addfinalizer(site.close)
    monkeypatch.setenv("JOBCACHE_ALLOW_LOCAL", site.host)
    monkeypatch.setenv("JOBCACHE_STORE", store := str(tmp_path / "jobs.db"))

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def collect():
        result = json.loads(run(sys.executable, "-m", "jobcache", "collect", "--json"))
        return [result[name] for name in ("new", "changed", "closed", "unchanged")]

    publish(site, JOBS)
    settings = f"BIN={Path(sys.executable).parent}", f"STORE={store}", f"SOURCES={site.url}/sitemap.xml"
    assert "12 new" in run("make", "-f", ROOT / "Makefile", "--old-file", ".venv/installed", "run", *settings)
    assert list(tmp_path.glob("reports/**/*.html"))

    moved, filled, *others = JOBS
    publish(site, {f"{moved}-wanted": JOBS[moved]} | {path: JOBS[path] for path in others})
    site.pages[moved] = 301, {"location": f"{moved}-wanted"}, ""
    site.pages[filled] = 302, {"location": "/careers"}, ""
    assert collect() == [0, 1, 1, 10]

    publish(site, {})
    assert collect() == [0, 0, 0, 0]
    assert collect() == [0, 0, 11, 0]
    with jobcache.open(store) as cache:
        kinds = cache.changes()["kind"].to_list()
        assert (cache.ads().height, kinds.count("moved"), kinds.count("closed")) == (12, 1, 12)
