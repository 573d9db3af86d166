"""A folder of raw responses: a laptop's counterpart of a fleet's evidence bucket."""

import os
from collections.abc import Iterable, Iterator
from compression import zstd
from pathlib import Path

from jobcache.common.files import write_whole


class ResponseFolder:
    """Each response is one private, compressed file that is named by its hash, and so is kept once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def put(self, key: str, body: bytes) -> None:
        try:
            os.utime(self._file(key))  # retention spares what was put lately
        except FileNotFoundError:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(self._file(key), zstd.compress(body))

    def get(self, key: str) -> bytes | None:
        """The response's body, or None if its file is lost or damaged."""
        try:
            return zstd.decompress(self._file(key).read_bytes())
        except OSError, zstd.ZstdError:
            return None

    def keys_before(self, moment: float) -> Iterator[str]:
        """The keys that were last put before this time."""
        for file in self.path.glob(f"??/{'[0-9a-f]' * 64}.*.zst"):
            if file.stat().st_mtime < moment:
                yield "evidence/" + file.stem.replace(".", "/")

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._file(key).unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        name = key.removeprefix("evidence/").replace("/", ".")
        return self.path / name[:2] / f"{name}.zst"
