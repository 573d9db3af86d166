import shutil
import socket

import pytest

import jobcache
from jobcache.contract import TaskFailure
from tests.kit.careers.web import SITE, job, web

pytest.importorskip("playwright")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

LIST = """<div id="app"></div><button onclick="draw(2); this.remove()">Load more</button><script>
const draw = page => fetch("/api/jobs?page=" + page).then(answer => answer.json()).then(ids => {
  for (const id of ids) app.innerHTML += `<p><a href="/jobs/${id}">Baker</a></p>` });
draw(1)</script>"""
AD = '<div id="app"></div><script src="/app.js"></script>'
PAGES = {
    "/careers": LIST,
    "/api/jobs?page=1": [101],
    "/api/jobs?page=2": [102],
    "/jobs/101": AD,
    "/jobs/102": AD,
}
PAGES["/app.js"] = f"app.innerHTML = `<h1>Baker</h1>{job('Details', 'Hull')}`"


def test_a_site_that_only_scripts_draw_is_read_only_when_the_user_asks(tmp_path):
    with jobcache.open(tmp_path / "jobs.db") as cache:
        assert "browser" in cache.collect([f"{SITE}/careers"], transport=web(PAGES))[0].error
        cache.collect([f"{SITE}/careers"], transport=web(PAGES), browser=True)
        assert cache.ads().select("title", "locality").rows() == [("Baker", "Hull")] * 2


def test_the_browser_obeys_robots_txt_and_reaches_nothing_by_itself():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        own = f"127.0.0.1:{server.getsockname()[1]}"
        others = f"""<link rel="preconnect" href="http://{own}"><img src="http://{own}/a.png">
        <script>new WebSocket("wss://{own}/"); fetch("http://{own}/b"); window.open("http://{own}/c")</script>"""
        pages, asked = PAGES | {"/careers": LIST + others, "/robots.txt": "User-agent: *\nDisallow: /api"}, []
        with pytest.raises(TaskFailure, match="Found no board"):
            jobcache.discover(f"{SITE}/careers", web(pages, asked), browser=True)
        assert not [url for url in asked if "/api" in url]
        with pytest.raises(BlockingIOError):
            server.accept()
