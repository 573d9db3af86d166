"""Ids: a prefix, and the first ten bytes of a SHA-256 in lower-case base32."""

import hashlib
import re
import unicodedata
from base64 import b32encode
from functools import lru_cache

from jobcache.contract.hashes import sha256
from jobcache.contract.urls import normalize_url

UNKNOWN_LANGUAGE = "und"

_LEGAL_FORMS = frozenset({
    "ab", "ag", "aps", "as", "bv", "co", "corp", "corporation", "gmbh", "inc", "incorporated", "kg", "kgaa",
    "limited", "llc", "llp", "lp", "ltd", "mbh", "nv", "oy", "plc", "pte", "pty", "sa", "sarl", "sas", "se",
    "sl", "spa", "srl", "sro", "ug",
})  # fmt: skip


@lru_cache(maxsize=2048)  # an ad's id is derived when it is sealed, checked and written
def make_id(prefix: str, text: str) -> str:
    """The prefix, and the first ten bytes of the text's SHA-256 in lower-case base32."""
    return prefix + b32encode(hashlib.sha256(text.encode()).digest()[:10]).decode().lower()


def url_hash(url: str) -> str:
    """The SHA-256 of the normalized URL."""
    return sha256(normalize_url(url))


def ad_id(url: str, language: str | None = None) -> str:
    """An ad is a normalized URL in one language."""
    return make_id("ad_", f"{normalize_url(url)}\n{language or UNKNOWN_LANGUAGE}")


def role_id(url: str) -> str:
    """The role that the ad at this URL seeds."""
    return make_id("role_", normalize_url(url))


@lru_cache(maxsize=4096)
def org_id(name: str) -> str:
    """The same id for all spellings of an employer's name that have one `org_key`."""
    return make_id("org_", org_key(name))


def org_key(name: str) -> str:
    """An employer's name without case, accents, punctuation or legal form.

    >>> org_key("Müller & Söhne GmbH & Co. KG")
    'muller sohne'
    """
    letters = re.sub(r"[\u0300-\u036f.'’]", "", unicodedata.normalize("NFKD", name.casefold()))
    words = re.findall(r"[^\s!-/:-@\[-`{-~®™–—]+", letters)
    while len(words) > 1 and words[-1] in _LEGAL_FORMS:
        words.pop()
    return " ".join(words) or name.strip()
