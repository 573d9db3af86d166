"""Invented pages in many layouts and languages. `ads.toml` and `others.toml` say how a case is written."""

import tomllib
from pathlib import Path

CASES = {
    name: case
    for file in sorted(Path(__file__).with_name("pages").glob("*.toml"))
    for name, case in tomllib.loads(file.read_text("utf-8")).items()
}
