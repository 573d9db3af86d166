import tomllib

from tests.support import ROOT


def test_every_package_is_shipped():
    """An editable install finds a package that pyproject.toml forgets."""
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]
    found = {
        ".".join([name, *file.parent.relative_to(ROOT / folder).parts])
        for name, folder in setup["package-dir"].items()
        for file in (ROOT / folder).rglob("__init__.py")
    }
    assert found <= set(setup["packages"])
