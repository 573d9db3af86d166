"""The envelope: ids, hashes, evidence and timing around what an adapter found."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from jobcache.contract import (
    UNCHANGED,
    AdapterSpec,
    Annotation,
    Observation,
    ObservationOptions,
    Response,
    TaskError,
    TaskFailure,
    host_of,
    ids,
    normalize_url,
    public_url,
    sha256,
    timestamp,
)
from jobcache.kit.base.nodes import Evidence
from jobcache.kit.base.parsed import ParsedAd

MAX_QUOTE_LENGTH = 300
MAX_ERRORS = 50
MAX_RESPONSES = 100
_VALIDATOR = re.compile(r"[\x20-\x7e]{1,500}")


@dataclass(slots=True)
class Draft:
    """A parsed ad with what its envelope needs. Finishing it is most of an ad's cost, and needs no Env."""

    spec: AdapterSpec
    url: str
    ad: ParsedAd
    members: dict[str, Any]  # of the Observation, as far as the responses and the options give them
    seconds: float  # spent on it so far


def draft(
    spec: AdapterSpec,
    url: str,
    ad: ParsedAd,
    responses: Sequence[Response],
    options: ObservationOptions | None = None,
    *,
    started: float | None = None,
) -> Draft:
    """`started` is the `time.perf_counter()` at which work on the ad began."""
    seconds = time.perf_counter() - started if started else 0
    return Draft(spec, url, ad, _members(spec, url, responses, options), seconds)


def finish(draft: Draft) -> Observation:
    """Complete a parsed ad, and seal it."""
    (outcome,) = finish_all([draft])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def finish_all(drafts: Sequence[Draft]) -> list[Observation | Exception]:
    """Each ad's Observation, or the error that it alone ran into.

    Each step is done for all ads before the next begins. Its code and tables then stay in the processor's
    cache, which saves a fifth of the time.
    """
    from jobcache.kit.base.complete import STEPS  # imported late, so that adapters load quickly

    errors: dict[int, Exception] = {}
    for step in STEPS:
        for number, draft in enumerate(drafts):
            started = time.perf_counter()
            try:
                if number not in errors:
                    step(draft.ad)
            except Exception as error:
                errors[number] = error
            draft.seconds += time.perf_counter() - started
    outcomes: list[Observation | Exception] = []
    for number, draft in enumerate(drafts):
        try:
            outcomes.append(errors[number] if number in errors else _sealed(draft))
        except Exception as error:
            outcomes.append(error)
    return outcomes


def _sealed(draft: Draft) -> Observation:
    spec, url, ad, members = draft.spec, draft.url, draft.ad, draft.members
    ad.set("url", url)
    ad.fill("source", host_of(url).removeprefix("www.") if spec.generic else spec.id)
    refs: list[dict[str, Any]] = members["evidence_refs"]
    whole_source = [ref["id"] for ref in refs[:1]]
    cited: dict[Evidence, list[str]] = {}
    for name, (kind, value, evidence, relative) in ad.claims.items():
        cell: dict[str, Any] = {"kind": kind}
        if value is not None:
            cell |= {"value": value} if kind == "value" else {"reason": _clipped(value)}
        if evidence and evidence not in cited:
            cited[evidence] = [f"e{len(cited)}"]
            refs.append(_reference(cited[evidence][0], evidence, spec))
        field = {"cell": cell, "evidence_ref_ids": cited[evidence] if evidence else whole_source}
        members["fields"][name] = field | {"observed_at": members["fetched_at"]} if relative else field
    members |= {
        "ad_id": ids.ad_id(url, ad.get("language")),
        "status": "partial" if ad.partial else "success",
        "errors": [error.model_dump(exclude_none=True) for error in ad.errors[:MAX_ERRORS]],
        "timing_ms": round(draft.seconds * 1000),
    }
    members["resolved_url"] = ad.get("resolved_url") or members["resolved_url"]
    return Observation.sealed(**members)


def failed(
    spec: AdapterSpec,
    url: str,
    error: TaskError | TaskFailure,
    responses: Sequence[Response] = (),
    options: ObservationOptions | None = None,
) -> Observation:
    """An ad that could not be read. With the code `closed`, one that is gone."""
    errors = [error.error if isinstance(error, TaskFailure) else error]
    members = _members(spec, url, responses, options)
    return Observation.sealed(**members, ad_id=ids.ad_id(url), status="failed", errors=errors)


def unchanged(
    spec: AdapterSpec,
    url: str,
    responses: Sequence[Response] = (),
    options: ObservationOptions | None = None,
    *,
    ad_id: str | None = None,
) -> Observation:
    """The source answered 304."""
    return Observation.sealed(
        **_members(spec, url, responses, options),
        ad_id=ad_id or ids.ad_id(url),
        status="success",
        annotations=[Annotation(kind=UNCHANGED)],
        errors=[],
    )


def _members(
    spec: AdapterSpec, url: str, responses: Sequence[Response], options: ObservationOptions | None
) -> dict[str, Any]:
    members = (options or ObservationOptions()).model_dump(exclude_none=True)
    if "fetched_at" not in members:
        members["fetched_at"] = timestamp(responses[0].fetched_at if responses else datetime.now(UTC))
    hashes = [response.content_hash for response in responses]
    landed = next((response.url for response in responses if response.requested_url == url), url)
    return members | {
        "adapter_id": spec.id,
        "adapter_version": spec.version,
        "url": _writable(url),
        "resolved_url": normalize_url(landed),
        "url_hash": ids.url_hash(url),
        "content_hash": hashes[0] if len(hashes) == 1 else sha256("".join(hashes)),
        "timing_ms": 0,
        "bytes_read": sum(len(response.body) for response in responses),
        "fields": {},
        "evidence_refs": [_source(f"s{n}", response) for n, response in enumerate(responses[:MAX_RESPONSES])],
    }


def _source(ref_id: str, response: Response) -> dict[str, Any]:
    ref = {
        "id": ref_id,
        "kind": "source-url",
        "url": _writable(response.requested_url),
        "hash": response.content_hash,
    }
    if response.method == "GET":
        for member, header in (("etag", "etag"), ("last_modified", "last-modified")):
            if _VALIDATOR.fullmatch(value := response.headers.get(header, "")):
                ref[member] = value
    return ref


def _reference(ref_id: str, evidence: Evidence, spec: AdapterSpec) -> dict[str, Any]:
    ref: dict[str, Any] = {"id": ref_id, "kind": evidence.kind, "method": evidence.method or spec.method}
    if evidence.locator:
        ref["locator"] = _clipped(evidence.locator)
    if evidence.quote:
        ref["quote"] = _clipped(evidence.quote)
    if evidence.start is not None:
        ref["start"], ref["end"] = evidence.start, evidence.end
    return ref


def _clipped(text: str) -> str:
    text = text[:MAX_QUOTE_LENGTH]
    return text if text.isprintable() else text.replace("\0", "").encode(errors="ignore").decode()


def _writable(url: str) -> str:
    """The URL as given, unless it was typed in a way that the schema refuses."""
    return (
        url
        if url.startswith(("https://", "http://")) and url.isprintable() and " " not in url
        else public_url(url)
    )
