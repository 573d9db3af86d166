"""The desktop download: a manifest, launchers, and a wheel of the very jobcache that serves it."""

import base64
import hashlib
import io
import stat
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from jobcache.contract import VERSION, sha256
from jobcache.workspace.core import Workspace
from jobcache.workspace.desktop import bootstrap

WHEEL_NAME = f"jobcache-{VERSION}-py3-none-any.whl"
_WHEEL_INFO = b"Wheel-Version: 1.0\nGenerator: jobcache\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_LAUNCHERS = Path(__file__).with_name("launchers")
# What goes into the wheel. In a checkout, people work in the notebooks' and the adapters' folders, and
# what they leave there, such as a workspace or a notebook's output, must not be handed out.
_PACKAGES = {
    "jobcache": "**/*",
    "jobcache.adapters": "**/*.py",
    "jobcache.notebooks": "__init__.py",
    "jobcache.sample": "**/*",
}


def desktop_zip(workspace: Workspace, server_url: str) -> bytes:
    """A new download, which works once."""
    signed = bootstrap.issue(workspace, server_url, sha256(own_wheel()))
    shell = (_LAUNCHERS / "open.sh").read_text(encoding="utf-8").encode()
    batch = (_LAUNCHERS / "open.bat").read_text(encoding="utf-8").replace("\n", "\r\n").encode()
    files = {
        "Open on Linux.sh": shell,
        "Open on macOS.command": shell,
        "Open on Windows.bat": batch,
        **{name: (_LAUNCHERS / name).read_bytes() for name in ("README.txt", "launch.py")},
        WHEEL_NAME: own_wheel(),
    }
    folder = PurePosixPath(bootstrap.FILE_NAME).parent
    manifest = {bootstrap.FILE_NAME: signed.model_dump_json(indent=2).encode()}
    return _zipped(manifest | {f"{folder}/{name}": data for name, data in files.items()}, zipfile.ZIP_STORED)


@cache
def own_wheel() -> bytes:
    """Packed from the installed files, so it needs no build tools and no package index."""
    installed, info = metadata.distribution("jobcache"), f"jobcache-{VERSION}.dist-info"
    described = installed.read_text("METADATA") or installed.read_text("PKG-INFO") or ""
    files = dict(_package_files()) | {
        f"{info}/METADATA": described.encode(),
        f"{info}/entry_points.txt": (installed.read_text("entry_points.txt") or "").encode(),
        f"{info}/WHEEL": _WHEEL_INFO,
    }
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return _zipped(files, zipfile.ZIP_DEFLATED)


def _package_files() -> Iterator[tuple[str, bytes]]:
    for package, pattern in _PACKAGES.items():
        spec = find_spec(package)
        assert spec and spec.origin
        root = Path(spec.origin).parent
        for path in sorted(root.glob(pattern)):
            parts = path.relative_to(root).parts
            if path.is_file() and not any(part.startswith(".") or part == "__pycache__" for part in parts):
                yield "/".join([*package.split("."), *parts]), path.read_bytes()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def _zipped(files: dict[str, bytes], compression: int) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or a server on Windows would lose the launchers' modes
            entry.external_attr = (
                stat.S_IFREG | (0o755 if name.endswith((".sh", ".command")) else 0o644)
            ) << 16
            archive.writestr(entry, data, compression)
    return buffer.getvalue()
