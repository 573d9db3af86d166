"""A device's own files. Only their owner may read them, and a crash never leaves half of one."""

import json
import os
import tempfile
from pathlib import Path

from pydantic import BaseModel, ValidationError

from jobcache.contract import BadInput
from jobcache.contract.client import first_problem


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def save(path: Path, model: BaseModel) -> None:
    write_whole(path, model.model_dump_json(indent=2).encode())


def load[M: BaseModel](path: Path, kind: type[M]) -> M:
    return parse(path.read_bytes(), kind, str(path))


def parse[M: BaseModel](content: bytes | str, kind: type[M], what: str) -> M:
    """Read JSON in any Unicode encoding that an editor or a shell may have saved it in."""
    try:
        return kind.model_validate(json.loads(content))
    except ValidationError as error:
        raise BadInput(f"{what} can't be used. {first_problem(error)}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{what} is not JSON: {error}") from None
