"""Lists of employers as users bring them: names, domains or both, perhaps among the addresses of sources."""

import os
import re
from contextlib import suppress

from jobcache.contract import BadInput
from jobcache.kit.careers.employer import Employer, employer_at
from jobcache.tabular.columns import AD_COLUMNS, Column, find_columns
from jobcache.tabular.files import TYPED_FORMATS, checked_path, text_of
from jobcache.tabular.rows import read_rows
from jobcache.tabular.spellings import BLANKS, addresses_in
from jobcache.tabular.tables import MAX_LIST_BYTES, is_total, read_file, read_urls, without_comments

_NAME = Column(
    "name",
    aliases=(
        *("organization", *AD_COLUMNS["organization"].aliases, "companies", "employers", "employer name"),
        *("firm", "firma", "unternehmen", "arbeitgeber", "entreprise", "bedrijf", "empresa", "azienda"),
    ),
)
_DOMAIN = Column(
    "domain",
    aliases=(
        "domains",
        "website",
        "web site",
        "web",
        "site",
        "homepage",
        "company domain",
        "company website",
    ),
)
_URL = Column("url", aliases=(*AD_COLUMNS["url"].aliases, "source", "board", "careers", "careers page"))
_COLUMNS = (_NAME, _DOMAIN, _URL)
_CELL_END = re.compile(r"[\t;|]|,(?= ?[\w-]+\.\w)")


def read_employers(source: str | os.PathLike[str]) -> list[str | Employer]:
    """Each row's source if it gives one, and otherwise its employer."""
    path = checked_path(source, MAX_LIST_BYTES)
    if path.suffix.lower() in TYPED_FORMATS:
        frame, text = read_file(path, _COLUMNS), ""
        headings, rows = frame.columns, [[str(cell or "") for cell in row] for row in frame.rows()]
    else:
        text = without_comments(text_of(path, _COLUMNS))
        headings, rows = _table_in(text)
    at = {name: headings.index(heading) for name, heading in find_columns(headings, _COLUMNS).items()}
    found: list[str | Employer | None]
    if at.keys() & {"name", "domain"}:
        found = [_of_row(row, at) for row in rows if not is_total(row)]
    elif text and "//" not in text and "url" not in at:
        found = list(map(_of_line, text.splitlines()))
    else:
        found = [employer_at(url) or url for url in read_urls(path)]
    if not any(found):
        raise BadInput(f"{path} holds no URL and no employer. List one a line, or name a column 'url'.")
    return list(dict.fromkeys(filter(None, found)))


def _table_in(text: str) -> tuple[list[str], list[list[str]]]:
    """A header may be the only cell of its row, as in a column of names."""
    table = read_rows(text, _COLUMNS)
    if len(table.headings) > 1:
        return table.headings, list(table.cells.values())
    lines = [line.strip().strip('",;') for line in text.splitlines()]
    for number, line in enumerate(lines[:5]):
        if find_columns([line], _COLUMNS) and "//" not in text:
            return [line], [[cell] for cell in lines[number + 1 :]]
    return [], []


def _of_row(row: list[str], at: dict[str, int]) -> str | Employer | None:
    cells = {name: row[place].strip() for name, place in at.items() if place < len(row)}
    cells = {name: cell for name, cell in cells.items() if cell.casefold() not in BLANKS}
    name = cells.get("name", "")
    # A link to the careers page may stand under any heading, and is worth more than a home page.
    others = [cell for place, cell in enumerate(row) if place != at.get("name") and len(cell.split()) == 1]
    written = [cells.get("url", ""), cells.get("domain", ""), *(others if "url" not in at else ())]
    addresses = [address for cell in written for address in addresses_in(cell)]
    homes = [employer_at(address, name, is_home=True) for address in addresses]
    deep = [address for address, home in zip(addresses, homes, strict=True) if home is None]
    if deep and (deep[0] in cells.get("url", "") + cells.get("domain", "") or not any(homes)):
        return deep[0]
    return next(filter(None, homes), None) or _named(name) or cells.get("url") or cells.get("domain")


def _of_line(line: str) -> str | Employer | None:
    cells = [cell for part in _CELL_END.split(line) if (cell := part.strip(' ",'))]
    addresses = [cell for cell in cells if addresses_in(cell) == [cell]]
    name = next((cell for cell in cells if cell not in addresses), "")
    return (employer_at(addresses[-1], name) or addresses[-1]) if addresses else _named(name)


def _named(name: str) -> str | Employer | None:
    """What can't be a name is passed on as it is, to be reported."""
    if not name or name.casefold() in BLANKS:
        return None
    with suppress(BadInput):
        return employer_at(name) or Employer.checked(name)
    return name
