"""What a source's answer means: its status, and whether it holds what was asked for."""

import json
from typing import TYPE_CHECKING, Any, Literal

from jobcache.contract import Env, Response, TaskFailure, host_of
from jobcache.kit.base.nodes import Node
from jobcache.kit.base.parsed import ParsedAd

if TYPE_CHECKING:
    from jobcache.kit.html.document import Document

type Missing = Literal["not_found", "closed"]

_HOW_TO_GIVE_A_KEY = "If you have a key, add it to the source's address, as in ?api_key=…"


def checked(response: Response, missing: Missing = "not_found") -> Response:
    """The response if it is a 200. `missing` is what a 404 means here: no such board, or a closed ad."""
    url, status = response.requested_url, response.status
    if status in (404, 410):
        meaning = "The ad is gone" if missing == "closed" else "There is no such board or feed"
        raise TaskFailure(missing, f"{meaning}: {url} answered {status}.")
    if status == 401:
        raise TaskFailure(
            "needs_token", f"{host_of(url)} needs a token: {url} answered 401. {_HOW_TO_GIVE_A_KEY}"
        )
    if status == 403:
        raise TaskFailure("forbidden", f"{host_of(url)} turned us away: {url} answered 403.")
    if target := redirect_of(response):
        # Vendors send the address of an unknown board to their home page.
        raise TaskFailure("not_found", f"There is no such board: {url} redirects to {target}.")
    if status != 200:
        raise TaskFailure("bad_response", f"{url} answered {status}.")
    return response


def redirect_of(response: Response) -> str | None:
    """Where a redirect that was not followed leads."""
    return response.headers.get("location") if 300 <= response.status < 400 else None


def json_of(response: Response, missing: Missing = "not_found") -> Node:
    """The body of a `checked` response, as JSON."""
    body = checked(response, missing).body
    try:
        return Node(json.loads(body))  # unlike msgspec, it takes a text that was cut inside an emoji
    except (ValueError, RecursionError) as error:
        what = "a web page, not JSON" if body[:200].lstrip().startswith(b"<") else f"broken JSON ({error})"
        raise TaskFailure("bad_response", f"{response.requested_url} answered with {what}.") from None


def fetch_json(env: Env, url: str, missing: Missing = "not_found", **request: Any) -> Node:
    """GET JSON, or POST `json=`. With `missing="closed"`, a 404 closes the ad."""
    return json_of(env.fetch(url, **request), missing)


def rows_of(node: Node) -> list[Node]:
    """A list of ads. Status 200 proves nothing, and an error object must not pass for an empty board."""
    if not isinstance(node.value, list):
        raise TaskFailure("bad_response", f"The source's answer has no list of ads at {node.path}.")
    return list(node)


def fetch_document(env: Env, url: str, missing: Missing = "not_found") -> Document:
    """A web page to run selectors on."""
    from jobcache.kit.html.document import Document  # imported late, so that adapters load quickly

    return Document.of(checked(env.fetch(url), missing))


def fetch_page(env: Env, url: str) -> ParsedAd:
    """Read an ad from its own web page."""
    from jobcache.kit.page import read_response  # imported late, so that adapters load quickly

    return read_response(env.fetch(url))


def job_posting(node: Node) -> ParsedAd:
    """Read an ad from a schema.org JobPosting that is part of a source's JSON."""
    from jobcache.kit.page import read_job_posting  # imported late, so that adapters load quickly

    return read_job_posting(node.value if isinstance(node.value, dict) else {}, node.path)


def fetch_page_instead(env: Env, url: str, why: str) -> ParsedAd:
    """The page says less than the source's data did, so the ad is partial, and erases nothing."""
    ad = fetch_page(env, url)
    ad.missed(TaskFailure("not_found", f"{why} Only the ad's page was read."))
    return ad
