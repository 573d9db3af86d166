import httpx
import pytest

from jobcache.contract import BadInput
from jobcache.contract.urls import split_secret
from jobcache.device.env import open_env
from jobcache.device.net.secrets import Secret

FEED = "https://jobs.test/feed.xml"


@pytest.mark.parametrize("secret", ["key=s3cret", "api_key=1", "token=abc", "apiKey=a&client_secret=b"])
def test_a_source_s_secret_is_split_off(secret):
    assert split_secret(f"{FEED}?{secret}&lang=de") == (f"{FEED}?lang=de", secret)


@pytest.mark.parametrize(
    "rest",
    [
        "download?key=s3cret",
        "feed/overview?key=s3cret",
        "api/job?key=s3cret",
        "feed.xml?key=53",
        "feed.xml?user_token=s3cret",
        "feed.xml?accessCode=s3cret",
        "feed.xml?api%5Fkey=s3cret",
        "feed.xml?t=eyJhbGc.eyJzdWI.s3cret",
    ],
)
def test_a_secret_is_neither_shown_nor_dropped(rest):
    assert split_secret(f"https://jobs.test/{rest}") == tuple(f"https://jobs.test/{rest}".split("?"))


@pytest.mark.parametrize(("key", "shown"), [("Zx81q7Lm02", "REDACTED"), ("engineering", "engineering")])
def test_a_body_does_not_repeat_a_key_under_another_name(key, shown):
    body = "<guid>{0}-7</guid><link>/7?partner={0}</link>"
    assert b"".join(
        Secret(FEED, f"key={key}").out_of_body([body.format(key).encode()])
    ).decode() == body.format(shown)


@pytest.mark.parametrize("url", ["https://jobs.test/job.php?key=a1b2", "https://jobs.test/open?token=4411"])
def test_a_key_that_names_an_ad_is_no_secret(url):
    assert split_secret(url) == (url, "")


def test_a_mistyped_url_is_not_quoted_with_its_secret():
    with pytest.raises(BadInput) as refusal:
        split_secret("htps://jobs.test/feed?key=s3cret")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("size", [1, 7, 500])
@pytest.mark.parametrize(
    ("link", "clean"),
    [
        ("/a?key=s3&pwd=x", "/a"),
        ("/a?key=s3&amp;p=2", "/a?p=2"),
        ("/a?p=2&pwd=x", "/a?p=2"),
        ("/a?key=s34", "/a?key=s34"),
    ],
)
def test_a_secret_is_taken_out_of_links_however_the_body_is_cut(link, clean, size):
    body = f"<link>{link}</link>".encode()
    pieces = [body[start : start + size] for start in range(0, len(body), size)]
    assert b"".join(Secret(FEED, "key=s3&pwd=x").out_of_body(pieces)) == f"<link>{clean}</link>".encode()


def test_a_secret_goes_only_where_it_is_needed_on_its_own_host():
    keyed = []

    def site(request):
        if "s3cret" in str(request.url):
            keyed.append(request.url.host + request.url.path)
        elif request.url.path == "/locked":
            return httpx.Response(403)
        moved = {"location": "https://other.test/locked?key=s3cret"}
        return httpx.Response(302, headers=moved) if request.url.path == "/feed.xml" else httpx.Response(200)

    env = open_env(FEED, httpx.MockTransport(site), "key=s3cret")
    assert env.fetch(FEED).url == "https://other.test/locked"
    assert [env.fetch(f"https://jobs.test/{path}").status for path in ("open", "locked")] == [200, 200]
    assert keyed == ["jobs.test/feed.xml", "jobs.test/locked"]
