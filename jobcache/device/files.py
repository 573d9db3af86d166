"""A device's own files. Only their owner may read them, and a crash never leaves half of one."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from jobcache.contract import BadInput
from jobcache.contract.errors import first_problem

MAX_FILE_BYTES = 2**20
UNFINISHED = ".part"


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(UNFINISHED, dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        _patiently(lambda: Path(name).replace(path))
    finally:
        Path(name).unlink(missing_ok=True)


def save(path: Path, model: BaseModel) -> None:
    write_whole(path, model.model_dump_json(indent=2).encode())


def load[M: BaseModel](path: Path, kind: type[M]) -> M:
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
