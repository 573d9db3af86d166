"""URL normalization: the identity of an ad.

These rules are frozen, and pinned by the published vectors. Two URLs for one ad are mended by
grouping, but two ads under one URL are lost. So a parameter goes only if it is known to track or
to be personal.
"""

import re
from functools import lru_cache
from string import ascii_letters, digits
from urllib.parse import unquote

import pydantic_core

from jobcache.contract.base import MAX_HOST_LENGTH, MAX_URL_LENGTH
from jobcache.contract.errors import BadInput

_TRACKING = re.compile(
    r"""utm_.* | (mtm|pk|hsa)_(campaign|source|medium|content|keyword|kwd|cid|acc|cam|grp|ad|src)
    | (g|d|fb|tw|tt|y)clid | msclkid | rdt_cid | gbraid | wbraid | gclsrc | gad_(source|campaignid)
    | li_fat_id | igshid | srsltid | irclickid | mc_[ce]id | mkt_tok
    | _ga | _gl | _hs(enc|mi) | __hs(tc|sc|fp)
    | gh_src | lever-(source|origin|via)(\[\])? | ashby_src
    | (?-i:refId) | trackingid | trk(email|info)? | lipi | ebp""",
    re.VERBOSE | re.IGNORECASE,
)
_PERSONAL = re.compile(
    r"""(j|php|asp|cf)?sess(ion)?[_-]?id | aspsessionid\w+ | session[_-]?(key|token) | cfid | cftoken
    | (access|auth|id|refresh|login|user|mid|otp|csrf|xsrf)[_-]?token | midsig | _csrf | _s\.crb
    | authorization | api[_-]?key | jwt | password | passwd
    | sig | signature | hmac | x-(amz|goog)-.* | awsaccesskeyid | key-pair-id""",
    re.VERBOSE | re.IGNORECASE,
)
_CREDENTIAL = re.compile(
    r"""(access | account | affiliate | api | app | auth | client | consumer | export | feed | licen[cs]e
    | partner | private | publisher | secret | security | subscription | x-api)
    [_.-]? (key | token | secret | password)
    | (access|auth)[_-]?code | user[_-]?key | secret | auth(orization)? | jwt | pass(word|wd|key|code)?
    | pwd | sig | signature | x-(amz|goog)-.* | awsaccesskeyid | key-pair-id""",
    re.VERBOSE | re.IGNORECASE,
)
# On a page with such a name, `key` or `token` says which ad to show.
_SHOWS_ONE_AD = re.compile(
    r""".*(job(_app|ad|view)? | vacancy | posting | position | offer | stelle | show | details? | apply
    | (?<![a-z])(ad|view)) (\.(aspx?|php|html?|jsp))? /?""",
    re.VERBOSE | re.IGNORECASE,
)
_FOR_PROGRAMS = re.compile(r"(?<![a-z])(api|feeds?|rss|atom|xml|json|export)(?![a-z])", re.IGNORECASE)
KEY_NUMBER = "jobcache-key"  # a parameter that tells apart sources which differ only in their secrets
_EMAIL = re.compile(r"[\w.+-]@[\w-]+\.[\w.-]*[^\W\d]{2}")
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*")
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*", re.IGNORECASE)
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
# Most ads' URLs have this plain form, which no rule below would change. Matching it is ten times quicker.
_PLAIN = re.compile(
    r"https?://(?!.*xn--)((?:[a-z0-9-]{1,40}\.){1,5}[a-z]{2,20})"
    r"(?:/[\w~-][\w.~-]{0,200}+){1,12}(?:\?gh_jid=\d{1,20})?",
    re.ASCII,
)


def normalize_url(url: str) -> str:
    """The one spelling of a URL by which its ad is known.

    >>> normalize_url("HTTPS://Jobs.Example.com/a/?utm_source=mail&b=2&a=1#top")
    'https://jobs.example.com/a?a=1&b=2'
    """
    return url if _PLAIN.fullmatch(url) else _normalized(url)


@lru_cache(maxsize=4096)
def _normalized(url: str) -> str:
    origin, path, query, route = _split(url)
    kept = [_tidy_escapes(pair) for pair in query if not _is_tracking(pair)]
    # Repeated names keep their order, as it may carry meaning.
    kept.sort(key=lambda pair: pair.partition("=")[0])
    return _join(origin, _tidy_escapes(path).rstrip("/"), kept, _tidy_escapes(_filter_route(route)))


def public_url(url: str) -> str:
    """The URL as it was found, less its personal parts: the one to fetch and to share."""
    return url if _PLAIN.fullmatch(url) else _join(*_split(url))


def split_secret(source: str) -> tuple[str, str]:
    """A source's URL as it may be stored and shown, and the parameters that only its owner may know.

    >>> split_secret("https://example.com/jobs.xml?lang=de&key=s3cret")
    ('https://example.com/jobs.xml?lang=de', 'key=s3cret')
    """
    origin, path, query, route = _split(source)
    is_feed = _FOR_PROGRAMS.search(path)

    def is_secret(pair: str) -> bool:
        name, _, value = pair.partition("=")
        name = unquote(name).removeprefix("amp;")  # as in an address that was copied from a page's source
        if name.lower() in ("key", "token"):
            may_name_an_ad = _SHOWS_ONE_AD.fullmatch(path) or (value.isdigit() and len(value) < 10)
            return bool(value and (is_feed or not may_name_an_ad))
        # A person's own token is left out of an ad's address, but a feed may not answer without it.
        return bool(value and (_CREDENTIAL.fullmatch(name) or (is_feed and _is_personal(pair, origin))))

    secret = [pair for pair in (_parse(source).query or "").split("&") if is_secret(pair)]
    typed = (pair.removeprefix("amp;") for pair in secret)
    return _join(origin, path, [pair for pair in query if pair not in secret], route), "&".join(typed)


def safe_to_show(text: str) -> str:
    """What was given as a URL but may be none, without the parts that could hold a secret."""
    return re.sub(r"(?<=//)[^/]*@|(?<=\?).+", "", text, flags=re.DOTALL)[:200].removesuffix("?")


def host_of(url: str) -> str:
    """The lower-case host of a URL, without its port."""
    return _parse(url).host or ""


def _parse(url: str) -> pydantic_core.Url:
    if len(url) > MAX_URL_LENGTH:
        raise BadInput(f"The URL is longer than {MAX_URL_LENGTH} characters: {safe_to_show(url)[:80]!r}…")
    try:
        parsed = pydantic_core.Url(url.strip())
    except ValueError:
        raise BadInput(
            f"{safe_to_show(url)!r} is not a URL. It should look like https://example.com/jobs"
        ) from None
    if parsed.scheme not in ("http", "https"):
        raise BadInput(f"{safe_to_show(url)!r} is not a web address. It should start with https://")
    if len(parsed.host or "") > MAX_HOST_LENGTH:
        raise BadInput(
            f"The URL's host is longer than {MAX_HOST_LENGTH} characters: {safe_to_show(url)[:80]!r}…"
        )
    if parsed.username or parsed.password:
        raise BadInput(f"The URL on {parsed.host} holds a user name or password. Remove them.")
    return parsed


def _split(url: str) -> tuple[str, str, list[str], str]:
    parsed = _parse(url)
    origin = "/".join(str(parsed).split("/", 3)[:3])
    path = _PATH_SESSION.sub("", parsed.path or "")
    fragment = parsed.fragment or ""
    route = fragment if fragment.startswith(("/", "!")) and fragment.strip("/!") else ""
    route_path, _, route_query = route.partition("?")
    route = _join("", route_path, _impersonal(route_query, origin), "")
    return origin, path, _impersonal(parsed.query or "", origin), route


def _join(origin: str, path: str, query: list[str], route: str) -> str:
    url = origin + path + ("?" + "&".join(query) if query else "") + ("#" + route if route else "")
    if len(url) > MAX_URL_LENGTH:
        raise BadInput(
            f"The URL is longer than {MAX_URL_LENGTH} characters once escaped: {safe_to_show(url)[:80]!r}…"
        )
    return url


def _impersonal(query: str, origin: str) -> list[str]:
    return [pair for pair in query.split("&") if pair and not _is_personal(pair, origin)]


def _is_personal(pair: str, origin: str) -> bool:
    name, _, value = (unquote(part) for part in pair.partition("="))
    if name.lower() == "token" and not origin.endswith(".greenhouse.io"):
        # Some sites name the ad in `token`. A credential is longer than such a number.
        return len(value) >= 16 or bool(_EMAIL.search(value))
    return bool(_PERSONAL.fullmatch(name) or _EMAIL.search(unquote(value or name)) or _JWT.fullmatch(value))


def _is_tracking(pair: str) -> bool:
    return _TRACKING.fullmatch(unquote(pair.partition("=")[0])) is not None


def _filter_route(route: str) -> str:
    path, _, query = route.partition("?")
    return _join("", path, [pair for pair in query.split("&") if pair and not _is_tracking(pair)], "")


def _tidy_escapes(text: str) -> str:
    def tidy(escape: re.Match[str]) -> str:
        if escape[1] is None:
            return "%25"  # left bare, it could join decoded letters into a new escape
        character = chr(int(escape[1], 16))
        return character if character in _UNRESERVED else escape[0].upper()

    return _ESCAPE.sub(tidy, text) if "%" in text else text
