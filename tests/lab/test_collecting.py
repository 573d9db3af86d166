import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from click.testing import CliRunner
from sqlalchemy import select

import jobcache
from jobcache import sample
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.kit import BaseAdapter, ParsedAd
from jobcache.store import tables
from tests.lab.boards import TEXT, collect, job, serving, url


def test_the_summary_counts_what_changed(cache):
    collect(cache, a=[job("a", n) for n in range(4)])
    (result,) = collected = collect(
        cache, a=[job("a", 0), job("a", 1), job("a", 2, text="Chef"), job("a", 9)]
    )
    assert (result.found, result.new, result.changed, result.closed, result.unchanged) == (4, 1, 1, 1, 2)
    assert collected.frame["new"].to_list() == [1]
    assert "Read 1 of 1 sources: 1 new, 1 changed, 1 closed, 2 unchanged." in repr(collected)


@pytest.mark.parametrize(
    ("broken", "code"),
    [
        (httpx.Response(404), "not_found"),
        (httpx.Response(429, headers={"retry-after": "600"}), "rate_limited"),
        (httpx.Response(200, text='[{"id": '), "bad_response"),
        (httpx.ReadTimeout("slow"), "timeout"),
    ],
)
def test_a_source_fails_alone_and_loses_nothing(cache, broken, code):
    collect(cache, a=[job("a", 1)])
    bad, good = collect(cache, a=broken, b=[job("b", 2)])
    assert (bad.error_code, good.error, good.new) == (code, None, 1)
    assert cache.ads()["status"].to_list() == ["open", "open"]
    assert not collect(cache, a=[job("a", 1)]).failed


def test_sources_may_be_urls_bare_addresses_or_files_and_mistyped_ones_fail_alone(cache, tmp_path):
    (tmp_path / "list.csv").write_text(f"Name;URL\nB;{url('b')}\nA;{url('a')}/", encoding="utf-8")
    sources = ["htp:/oops", "jobs.lever.co/a", str(tmp_path / "list.csv"), "https://me:hunter2@example.com/x"]
    collected = cache.collect(sources, serving(a=[job("a", 1)], b=[job("b", 2)]))
    assert [(r.error_code, r.new) for r in collected] == [
        ("bad_url", 0),
        (None, 1),
        (None, 1),
        ("bad_url", 0),
    ]
    assert "hunter2" not in repr(collected) + collected._repr_html_()
    with pytest.raises(BadInput, match=r"no file absent\.csv"):
        cache.collect("absent.csv")


def test_a_blank_source_such_as_an_unset_variable_is_no_success(tmp_path):
    result = CliRunner().invoke(main, ["collect", "", "--store", str(tmp_path / "jobs.db")])
    assert (result.exit_code, "blank" in result.stderr, [*tmp_path.iterdir()]) == (2, True, [])


def test_a_rerun_with_nothing_changed_writes_no_cell(cache):
    def rows():
        with cache.store.read() as db:
            return [db.execute(select(table)).all() for table in (tables.ads, tables.roles, tables.votes)]

    cache.collect(sample.SOURCES[:4], sample.transport())
    before = rows()
    assert cache.collect(sample.SOURCES[:4], sample.transport()).total("unchanged") == len(before[0]) > 50
    assert rows() == before


def test_an_adapter_of_ones_own_needs_no_installing(tmp_path):
    class Mine(BaseAdapter):
        id, label, homepage, patterns = "mine", "Mine", "https://mine.example", (r"https://mine\.example/",)

        def parse(self, url, env):
            ad = ParsedAd()
            ad.set("title", env.fetch(url).body.decode())
            return ad

    with jobcache.open(tmp_path / "jobs.db", adapters=[Mine()]) as cache:
        cache.collect(
            "https://mine.example/1", httpx.MockTransport(lambda _: httpx.Response(200, text="Baker"))
        )
        assert cache.ads().select("title", "source").rows() == [("Baker", "mine")]


@pytest.fixture
def site(monkeypatch):
    """A loopback sitemap of six ads, whose fourth request for an ad waits until it is let go."""
    held, release, asked = threading.Event(), threading.Event(), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = ""
            if self.path == "/sitemap.xml":
                entries = "".join(f"<url><loc>{root}/jobs/{n}00100</loc></url>" for n in range(1, 7))
                body = f"<urlset>{entries}</urlset>"
            elif self.path.startswith("/jobs/"):
                asked.append(self.path)
                if len(asked) == 4:
                    held.set()
                    release.wait(60)
                data = {"@type": "JobPosting", "title": f"Cook {self.path[6]}", "description": TEXT}
                body = f'<html><script type="application/ld+json">{json.dumps(data)}</script></html>'
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("JOBCACHE_ALLOW_LOCAL", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # the killed client's connection breaks
        root = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield f"{root}/sitemap.xml", held
        release.set()
        server.shutdown()


def test_after_a_kill_the_next_command_finishes_the_work(site, tmp_path):
    source, held = site
    arguments = ["collect", source, "--store", str(tmp_path / "jobs.db")]
    with subprocess.Popen([sys.executable, "-m", "jobcache", *arguments]) as first:
        reached = held.wait(120)
        first.kill()
    assert reached
    second = CliRunner().invoke(main, [*arguments, "oops", "--json"])
    good, bad = map(json.loads, second.stdout.splitlines())
    assert (second.exit_code, good["found"], good["error"], bad["error_code"]) == (1, 6, None, "bad_url")
    with jobcache.open(tmp_path / "jobs.db") as cache:
        assert sorted(cache.ads()["title"]) == [f"Cook {n}" for n in range(1, 7)]
