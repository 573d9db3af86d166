from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobcache.contract import BadInput, ids, normalize_url, public_url


@pytest.mark.parametrize(
    ("url", "normalized"),
    [
        (" HTTPS://Jobs.Example.com:443/A/ ", "https://jobs.example.com/A"),
        ("https://x.example/j?b=2&a=3&a=1", "https://x.example/j?a=3&a=1&b=2"),
        ("https://x.example/j?UTM_Source=a&fbclid=b&gh_src=c&lever-origin=d&refId=e", "https://x.example/j"),
        ("https://x.example/%7ea%2fb%c3%a4", "https://x.example/~a%2Fb%C3%A4"),
        ("https://x.example/j#apply", "https://x.example/j"),
        ("https://x.example/j;JSESSIONID=1A?id=4&sig=2&who=ann%40mail.example", "https://x.example/j?id=4"),
        ("https://x.example/j?token=0123456789abcdef0123", "https://x.example/j"),
        ("https://x.example/j#/ad/3?access_token=1", "https://x.example/j#/ad/3"),
        ("https://bücher.example/", "https://xn--bcher-kva.example"),
    ],
)
def test_spellings_of_one_url_meet(url, normalized):
    assert normalize_url(url) == normalized


@pytest.mark.parametrize(
    "part", ["?ref=", "?source=", "?id=", "?gh_jid=", "?jk=", "?cid=", "?sid=", "?token=", "#/job/", "#!job="]
)
def test_what_may_name_an_ad_is_kept(part):
    assert ids.ad_id(f"https://x.example/j{part}1") != ids.ad_id(f"https://x.example/j{part}2")


def test_the_url_to_fetch_keeps_all_but_its_personal_parts():
    url = "https://x.example/j/?utm_source=mail&b=1&a=2&email=ann@mail.example"
    assert public_url(url) == "https://x.example/j/?utm_source=mail&b=1&a=2"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("x.example/j", "not a URL"),
        ("file:///etc/hosts", "not a web address"),
        ("https://ann:secret@x.example", "password"),
        ("https://x.example/" + "a" * 5000, "longer than"),
    ],
)
def test_a_bad_url_is_refused_with_its_cause(url, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        normalize_url(url)
    assert "secret" not in str(refusal.value)


PIECES = st.sampled_from(
    [*"/?#&=;%.!@ \\+", "%2e", "%2F", "%41", "%25", "utm_x", "token", ";jsessionid=1", "ä", "a"]
)


@given(st.lists(PIECES | st.text(max_size=3), max_size=14).map("".join))
def test_normalizing_is_idempotent_and_agrees_with_the_url_that_is_fetched(rest):
    with suppress(BadInput):
        url = normalize_url(f"https://x.example/{rest}")
        assert normalize_url(url) == url
        assert normalize_url(public_url(f"https://x.example/{rest}")) == url


HOSTS = st.from_regex(r"([a-z0-9-]{1,6}\.){1,3}(com|0x1|12|xn--a|de)", fullmatch=True)
STEPS = st.sampled_from(["/", ".", "..", "a", "B_1", "-", "~", "/jobs", "?gh_jid=12", "?", "é", "\n"])


@given(HOSTS, st.lists(STEPS, max_size=6).map("".join))
def test_a_plain_url_gets_the_same_spelling_by_the_quick_route(host, rest):
    def spellings(scheme):
        with suppress(BadInput):
            return normalize_url(f"{scheme}://{host}/{rest}"), public_url(f"{scheme}://{host}/{rest}")

    assert spellings("https") == spellings("HTTPS")
