"""An adapter that is a separate program. It parses; the device fetches for it, and the kit seals its ads."""

import json
import os
import shutil
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

from pydantic import ValidationError

from jobcache.contract import AdapterSpec, BadInput, Discovery, Env, TaskFailure, timestamp
from jobcache.contract.leases import SAVED_PAGE
from jobcache.contract.validation import first_problem
from jobcache.kit.base.adapter import BaseAdapter, CitingEnv, checked_spec
from jobcache.kit.base.listing import MAX_PAGES
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.program.messages import PROTOCOL, Fetch, Field, Message
from jobcache.kit.program.process import Process

MAX_FETCHES = MAX_PAGES


class ProgramAdapter(BaseAdapter):
    """`command` starts the program. It has `seconds` for a call, not counting the wait for its fetches."""

    def __init__(self, command: Sequence[str | os.PathLike[str]], seconds: float = 30) -> None:
        if isinstance(command, str) or not command:
            raise BadInput('A program is a list of words, such as ["ruby", "acme.rb"].')
        self.command, self.seconds = [os.fspath(word) for word in command], seconds
        self._idle = SimpleQueue[Process]()  # a start costs more than an ad, so a process serves many

    @classmethod
    def node(cls, script: str | os.PathLike[str], seconds: float = 30) -> Self:
        """Run a script under Node.js's permission model: it reads its own folder, and has no network."""
        if not (node := shutil.which("node")):
            raise BadInput(f"{script} needs Node.js 26, and there is no `node` on the PATH.")
        path = Path(script).resolve()
        limits = ["--permission", f"--allow-fs-read={path.parent}", "--max-old-space-size=512"]
        return cls([node, *limits, path], seconds)

    def __reduce__(self) -> tuple[type[Self], tuple[list[str], float]]:
        return type(self), (self.command, self.seconds)

    def __repr__(self) -> str:
        return f"ProgramAdapter({self.command[-1]!r})"

    @cached_property
    def spec(self) -> AdapterSpec:
        members = self._call({"call": "describe"}, None, lambda message: message.spec)
        return checked_spec({"version": "1", "homepage": "", "method": "html"} | members, repr(self))

    def discover(self, source: str, env: Env) -> Discovery:
        return self._call({"call": "discover", "url": source}, env, lambda message: message.discovery)

    def parse(self, url: str, env: CitingEnv) -> ParsedAd | None:
        call = {"call": "observe", "url": url, "source": env.source}
        fields = self._call(call, env, lambda message: message.passed or message.ad)
        times = (answer.fetched_at for answer in env.responses if SAVED_PAGE not in answer.headers)
        return _parsed(fields, next(times, None)) if isinstance(fields, dict) else None

    def close(self) -> None:
        """End its idle processes. That also happens when the adapter is dropped, and when Python ends."""
        while process := self._next_idle():
            process.stop()

    def _next_idle(self) -> Process | None:
        try:
            while not (process := self._idle.get_nowait()).running:
                process.stop()
        except Empty:
            return None
        return process

    def _call[T](self, call: dict[str, Any], env: Env | None, wanted: Callable[[Message], T | None]) -> T:
        process, refusals = self._next_idle() or Process(self.command), list[TaskFailure]()
        try:
            message = self._converse(process, {"protocol": PROTOCOL, **call}, env, refusals)
            if (answer := wanted(message)) is None and message.failure is None:
                raise TaskFailure("adapter_error", f"The adapter's program did not answer `{call['call']}`.")
        except BaseException:
            process.stop()  # what it would write next belongs to this call, not to the next
            raise
        self._idle.put(process)
        if answer is not None:
            return answer
        assert message.failure
        # The Env's own failure knows how long the source asked us to wait.
        same = (refusal for refusal in reversed(refusals) if refusal.code == message.failure.code)
        raise next(same, TaskFailure(message.failure.code, message.failure.message[:2000]))

    def _converse(
        self, process: Process, line: dict[str, Any], env: Env | None, refusals: list[TaskFailure]
    ) -> Message:
        left = self.seconds
        for _ in range(MAX_FETCHES + 1):
            # Write ASCII, as some languages' line readers also break at U+2028.
            encoded, started = json.dumps(line).encode(), time.monotonic()
            message = _message(process.exchange(encoded, left))
            left -= time.monotonic() - started
            if message.fetch is None or env is None:
                return message
            try:
                line = {"response": _fetched(message.fetch, env)}
            except TaskFailure as failure:
                if failure.retry_after is not None or failure.code == "declined":
                    raise  # a wait is the device's to keep, whatever the program would make of it
                refusals.append(failure)
                line = {"failure": {"code": failure.code, "message": failure.error.message}}
        raise TaskFailure(
            "too_large", f"The adapter's program asked for over {MAX_FETCHES:,} fetches in a call."
        )


def _message(line: bytes) -> Message:
    try:
        return Message.model_validate(json.loads(line))  # a text cut within an emoji must not lose the ad
    except (ValueError, RecursionError) as error:
        why = first_problem(error) if isinstance(error, ValidationError) else "not JSON"
        raise TaskFailure(
            "adapter_error",
            f"The adapter's program wrote {line[:100].decode(errors='replace').strip()!r}, "
            f"which is no message ({why}). Logs belong on standard error.",
        ) from None


def _fetched(fetch: Fetch, env: Env) -> dict[str, Any]:
    from jobcache.kit.text import decode_html  # imported late, so that adapters load quickly

    response = env.fetch(
        fetch.url, json=fetch.body, headers=fetch.headers, follow_redirects=fetch.follow_redirects
    )
    return {
        "url": response.url,
        "status": response.status,
        "headers": dict(response.headers),
        "text": decode_html(response.body, response.headers.get("content-type")),
        "fetched_at": timestamp(response.fetched_at),
    }


def _parsed(fields: dict[str, Field], fetched_at: datetime | None) -> ParsedAd:
    ad = ParsedAd()
    for name, field in fields.items():
        if field.empty is not None:
            ad.empty(name, field.empty, field.evidence)
        elif field.unknown is not None:
            ad.unknown(name, field.unknown)
        elif field.redacted is not None:
            ad.redact(name, field.redacted)
        else:
            # The kit reads the source's spelling, so a program needs no table of terms.
            ad.read(name, field.value, field.evidence, fetched_at)
    return ad
