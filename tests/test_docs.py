"""The manual is true: its examples run, its links lead somewhere, and it covers every command.

A page's ```python blocks and the `$` lines of its ```console blocks run in order, in a folder that holds the
demo's store as jobs.db. A line that should fail ends with `# exits with N`. ```py and ```sh blocks don't run.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jobcache.cli import COMMANDS
from jobcache.lab.demo import sample_cache
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "reports/README.md"])
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PRELUDE = """
def _shell(line, status):
    import subprocess
    assert subprocess.run(line, shell=True).returncode == status, line
"""


def steps_of(page):
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield text
            continue
        for line in re.findall(r"^\$ ((?:.*\\\n)*.*)", text, re.MULTILINE):
            status = re.search(r"# exits with (\d+)", line)
            yield f"_shell({line!r}, {status[1] if status else 0})"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def demo_store(tmp_path_factory):
    with sample_cache(tmp_path_factory.mktemp("demo"), fleet=True) as cache:
        return cache.store.name


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.exists() and any(steps_of(page))], ids=lambda page: page.stem
)
def test_a_pages_examples_run(page, demo_store, tmp_path):
    shutil.copy(demo_store, tmp_path / "jobs.db")
    script = tmp_path / "examples.py"
    script.write_text("\n".join([PRELUDE, *steps_of(page)]), encoding="utf-8")
    variables = {name: value for name, value in os.environ.items() if name != "JOBCACHE_STORE"}
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=600
    )
    assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_in_the_manual(command):
    assert any(f"jobcache {command}" in page.read_text(encoding="utf-8") for page in PAGES)


def test_the_index_leads_to_every_page():
    index = (ROOT / "docs/README.md").read_text(encoding="utf-8")
    paths = (page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md"))
    assert [path for path in paths if f"]({path})" not in index] == ["README.md"]


def test_the_generated_reference_is_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run `make docs`."
