"""Compressing a vote's evidence. It is small and nearly all keys, so it is compressed against a sample."""

from compression import zstd
from typing import Any

import msgspec

# Stored evidence refers to these very bytes. Never change them: a new sample needs a new column.
_SAMPLE = zstd.ZstdDict(
    b'{"chunks":[{"id":"c0","start":0,"end":1,"text_hash":"","chunking_version":"1","field":"description"}],'
    b'"quotes":{},"object_refs":[{"id":"o","store":"folder","kind":"html","key":"evidence/","hash":"","size":1,'
    b'"content_type":"application/json; charset=utf-8","url":"text/html; charset=utf-8"}],"errors":[{"code":'
    b'"closed","message":"The ad is ","retryable":false}],"etag":"W/\\"","last_modified":" GMT"},'
    b'{"id":"e10","kind":"html","method":"html","locator":"h1"},{"id":"e11","kind":"json","method":"json-ld",'
    b'"locator":"$.jobLocation.address.hiringOrganization.name.datePosted.baseSalary.employmentType"},'
    b'{"cited":{"source_id":["e0"],"source_ref":["e1"],"title":["e2"],"organization":["e3"],"location":["e4"],'
    b'"posted_at":["e5"],"description_html":["e6"],"description":["e6"],"language":["e7"],"locality":["e4"],'
    b'"region":["e4"],"country_code":["e4"],"salary":["e8"],"salary_min":["e8"],"salary_max":["e8"],'
    b'"salary_currency":["e8"],"salary_period":["e8"],"employment_type":["e9"],"remote":["e9"],"workload":'
    b'"department":["e1"],"level":"industry":"apply_url":"organization_url":"valid_through":"canonical_url":'
    b'"resolved_url":["s0"],"url":["s0"],"source":["s0"]},"observation":{"fetched_at":"2027-01-01T00:00:00.000Z",'
    b'"content_hash":"","observation_hash":"","evidence_refs":[{"id":"s0","kind":"source-url","url":'
    b'"https://api.example.com/v1/boards/jobs?","hash":""},{"id":"e0","kind":"json","method":"api","locator":'
    b'"$.jobs[0].id"},{"id":"e1","kind":"json","method":"api","locator":"$.title"},{"id":"e2","kind":"json",'
    b'"method":"feed","locator":"$.location.name"},{"id":"e7","kind":"text-range","method":"api","locator":'
    b'"description"},{"start":1,"end":2,"id":"e8","kind":"text-range","method":"api","locator":"description",'
    b'"quote":""}],"errors":[]}}',
    is_raw=True,
)
# Threads may share it. With a digested sample and no level, its speed differs twentyfold from run to run.
_COMPRESSOR = zstd.ZstdCompressor(level=3, zstd_dict=_SAMPLE)


def compress(json: bytes) -> bytes:
    """Compress JSON with zstd, using the fixed sample as its dictionary."""
    return _COMPRESSOR.compress(json, zstd.ZstdCompressor.FLUSH_FRAME)


def encode(document: Any) -> bytes:
    """A document as compressed JSON."""
    return compress(msgspec.json.encode(document))


def decode(stored: bytes) -> Any:
    """The document that `encode` was given."""
    return msgspec.json.decode(zstd.decompress(stored, zstd_dict=_SAMPLE))
