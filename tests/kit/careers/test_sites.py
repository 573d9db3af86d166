"""`discover` on the careers pages of sites.toml."""

import tomllib
from pathlib import Path
from urllib.parse import urljoin

import pytest

import jobcache
from jobcache.contract import TaskFailure
from jobcache.device.env import open_env
from jobcache.kit.careers import reading
from tests.kit.careers.web import SITE, web

SITES = tomllib.loads(Path(__file__).with_name("sites.toml").read_text("utf-8"))
FRAME = """<!doctype html><title>Acme</title><header><nav><a href="/">Home</a><a href="/about">About</a>
<a href="/contact">Contact</a></nav></header><main>{}</main><footer>© 2026 Acme Ltd</footer>"""
DUTIES = """<p>We are looking for someone to join our busy team, on five shifts in each week.</p>
<p><strong>Requirements</strong></p><ul><li>Two years of experience</li><li>A calm head</li></ul>"""


@pytest.mark.parametrize("name", SITES)
def test_a_careers_page_gives_its_ads_or_the_reason(name):
    site = SITES[name]
    at = site.get("at", "/careers")
    pages = {at: FRAME.format(site["html"].replace("{duties}", DUTIES)), **site.get("more", {})}
    env = open_env(SITE + at, web(pages))
    assert not reading.is_one_ad(SITE + at, env)
    if "fails" in site:
        with pytest.raises(TaskFailure, match=site["fails"]):
            print(reading.discover(SITE + at, env))
        return
    found = reading.discover(SITE + at, env)
    if "board" in site:
        assert site["board"] in found.delegate.url
    elif "ads" in site:
        assert (found.urls, found.complete) == ([urljoin(SITE, path) for path in site["ads"]], True)
    else:
        assert found.urls == [f"{SITE}{at}#!job={job}" for job in site["inline"]]
        assert all(jobcache.scrape_url(url, transport=web(pages)).outcome == "ad" for url in found.urls)
