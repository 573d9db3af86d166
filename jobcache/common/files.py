"""Files that a crash never leaves half written, and settings that are kept in them."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from jobcache.contract import BadInput
from jobcache.contract.validation import first_problem

MAX_FILE_BYTES = 2**20
UNFINISHED = ".part"


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all. Only its owner can read a `private` one."""
    path.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
    draft = path.with_name(f".{token_hex(8)}{UNFINISHED}")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _patiently(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write a private file in one step."""
    with atomic_write(path, private=True) as file:
        file.write(content)


def save(path: Path, model: BaseModel) -> None:
    """Write a model as JSON, to a file that only its owner can read."""
    write_whole(path, model.model_dump_json(indent=2).encode())


def load[M: BaseModel](path: Path, kind: type[M]) -> M:
    """Read a file that `save` wrote. One that is too large or malformed raises BadInput."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadInput(f"{path} can't be used. It is larger than {MAX_FILE_BYTES:,} bytes.")
    try:
        return kind.model_validate(json.loads(_patiently(path.read_bytes)))
    except ValidationError as error:
        raise BadInput(f"{path} can't be used. {first_problem(error)}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}") from None


def _patiently[T](call: Callable[[], T]) -> T:
    """Windows refuses to replace a file while another process reads it, and the other way round."""
    for _ in range(20):
        with suppress(PermissionError):
            return call()
        time.sleep(0.05)
    return call()
