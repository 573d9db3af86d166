"""A schema.org JobPosting, in the many shapes that sites give it."""

import html
import re
from typing import Any, Final

from jobcache.contract import Method
from jobcache.kit.base.nodes import Evidence
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.dates import parse_date
from jobcache.kit.html.layout import tidy
from jobcache.kit.html.microdata import short_name
from jobcache.kit.place import country_code, geocode, parse_place
from jobcache.kit.salary import Salary, currency_code, is_plausible, parse_salary, salary_period
from jobcache.kit.spellings import read
from jobcache.kit.terms import employment_types, remote_mode, workload
from jobcache.kit.vocabulary.pages import is_one_of, word_key

MAX_PLACES = 20
MAX_LINE_LENGTH = 1_000

_PARTS = ("responsibilities", "qualifications", "skills", "experiencerequirements", "jobbenefits")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,200}>")
_BLOCK_TAG = re.compile(r"<(?:p|br|div|li|h\d|td)\b", re.IGNORECASE)
_TAIL = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
_MISDECODED = re.compile(f"[ÂÃÄÅ][{_TAIL}]|â[{_TAIL}]{{2}}|ð[{_TAIL}]{{3}}")
_UNIT_CODES = {"ANN": "year", "MON": "month", "WEE": "week", "DAY": "day", "HUR": "hour"}  # UN/CEFACT
_NEVER = ("1970", "1969", "2099", "2100")  # the years that forms write for "no date"


class _Value:
    """A property's value. Any may be a list, and any text may be an object with a name."""

    def __init__(self, value: Any, path: str) -> None:
        self.all = value if isinstance(value, list) else [value]
        self.first = next((item for item in self.all if item), None)
        self.path = path
        is_object = isinstance(self.first, dict)
        self._members = {_key(key): key for key in self.first} if is_object and self.first else {}

    def __getitem__(self, name: str) -> _Value:
        key = self._members.get(name.lower())
        return _Value(self.first[key] if key and self.first else None, f"{self.path}.{key or name}")

    def __bool__(self) -> bool:
        return self.first is not None

    def each(self) -> list[_Value]:
        return [_Value(item, self.path) for item in self.all[:MAX_PLACES] if item]

    @property
    def raw(self) -> str:
        value = self.first
        if isinstance(value, dict):
            value = self["name"].first or self["@value"].first
        return _mended(str(value)) if type(value) in (str, int, float) else ""

    @property
    def text(self) -> str:
        text = self.raw[:MAX_LINE_LENGTH]
        text = tidy(_TAG.sub(" ", read("title", read("title", text)) if "&" in text else text))
        return (
            "" if len(text) < 15 and (not text.strip("-–.,?") or is_one_of("blank", word_key(text))) else text
        )


def read_job_posting(posting: dict[str, Any], path: str = "$", method: Method | None = None) -> ParsedAd:
    """The fields that a JobPosting states. `path` is where the source has it, for the evidence."""
    job, ad = _Value(posting, path), _CitingAd(method)
    title = job["title"] or job["name"]
    ad.cite("title", title.text, title)
    _read_description(job, ad)
    employer = job["hiringOrganization"]
    name = employer["name"] or employer["legalName"] or employer
    ad.cite("organization", None if "://" in name.text else name.text, name)
    site = employer["sameAs"] or employer["url"]
    ad.cite("organization_url", site.text if site.text.startswith("http") else None, site)
    _read_places(job, ad)
    _read_pay(job, ad)
    kinds = job["employmentType"]
    ad.cite("employment_type", employment_types([kind.text for kind in kinds.each()]), kinds)
    ad.cite("workload", workload(job["workHours"].text), job["workHours"])
    ad.cite("industry", job["industry"].text, job["industry"])
    for field, value in (("posted_at", job["datePosted"]), ("valid_through", job["validThrough"])):
        date = parse_date(value.text, None, ad.get("country_code")) if value else None
        ad.cite(field, None if date and date.startswith(_NEVER) else date, value)
    identifier = (
        job["identifier"]["value"] if isinstance(job["identifier"].first, dict) else job["identifier"]
    )
    ad.cite("source_id", identifier.text, identifier)
    return ad


class _CitingAd(ParsedAd):
    def __init__(self, method: Method | None) -> None:
        super().__init__()
        self._method = method

    def cite(self, field: str, value: Any, source: _Value) -> None:
        if value:
            kind: Final = "json" if source.path.startswith("$") else "html"
            self.fill(field, value, Evidence(kind, source.path, method=self._method))


def _read_description(job: _Value, ad: _CitingAd) -> None:
    description = job["description"]
    markup = "".join(dict.fromkeys(_markup(part.raw) for part in description.each()))
    parts = [_markup(part.raw) for name in _PARTS for part in job[name].each()]
    if parts := [part for part in parts if len(part) > 60]:
        known = word_key(html.unescape(_TAG.sub(" ", markup)))
        markup += "".join(
            f"<div>{part}</div>"
            for part in parts
            if word_key(html.unescape(_TAG.sub(" ", part)))[-60:] not in known
        )
    ad.cite("description_html", markup, description)


def _markup(text: str) -> str:
    """HTML, from HTML that may be escaped once or twice, or from text whose line ends are its layout."""
    text = text.replace("&amp;lt;", "&lt;").replace("&amp;gt;", "&gt;") if "<" not in text else text
    text = str(read("description_html", text)).replace("\\r", "").replace("\\n", "\n")
    if _BLOCK_TAG.search(text):
        return text
    paragraphs = (part.strip().replace("\n", "<br>") for part in text.replace("\r", "").split("\n\n"))
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs if paragraph)


def _read_places(job: _Value, ad: _CitingAd) -> None:
    kind = job["jobLocationType"]
    ad.cite("remote", remote_mode(kind.text) if kind else None, kind)
    written: list[str] = []
    places = job["jobLocation"].each()
    for place in places:
        address = place["address"] or place
        town, region, country = (address[f"address{part}"] for part in ("Locality", "Region", "Country"))
        parts = [part.text for part in (town, region, country)]
        if parts[0] == ad.get("organization"):
            continue
        if not (parts[0] or parts[1]) and parts[2]:
            parts[0] = _town_in_street(address["streetAddress"].text, country_code(parts[2]))
        if not any(parts):
            parts = [address.text or place.text or address["streetAddress"].text]
        elif not any(written):
            code = country_code(country.text)
            ad.cite("country_code", code, country)
            ad.cite("locality", _town(town.text, code), town)
            ad.cite("region", region.text if region.text != country.text else None, region)
        written.append(", ".join(dict.fromkeys(filter(None, parts))))
    ad.cite("location", "; ".join(dict.fromkeys(filter(None, written)))[:MAX_LINE_LENGTH], job["jobLocation"])
    if len({country_code(place) for place in written} - {None}) > 1:  # countries to choose from
        ad.unknown("country_code", "The ad names several countries.")
    allowed = job["applicantLocationRequirements"]
    is_country = allowed["@type"].text not in ("State", "City")  # Georgia is a state too
    if len(allowed.all) == 1 and is_country and not ad.get("location"):
        ad.cite("country_code", country_code(allowed.text), allowed)


def _town(text: str, country: str | None) -> str | None:
    """Forms let employers type anything here: "Remote", "3 Locations", "10115 Berlin"."""
    if not text:
        return None
    place = parse_place(text, country)
    return place.locality or (
        None if place.country_code or place.remote else parse_place(text, "ZZ").locality
    )


def _town_in_street(street: str, country: str | None) -> str:
    """A form with one line for the address leaves the town in it."""
    town = parse_place(street, country).locality if "," in street else None
    return town if town and geocode(town, None, country) else ""


def _read_pay(job: _Value, ad: _CitingAd) -> None:
    pay = job["baseSalary"]
    if not pay:
        return
    country = ad.get("country_code") or parse_place(ad.get("location")).country_code
    amount = pay["value"] if isinstance(pay["value"].first, dict) else pay
    single = amount["value"] or amount
    stated = {"salary_min": _figure(amount["minValue"]), "salary_max": _figure(amount["maxValue"])}
    if not any(stated.values()):
        stated = dict.fromkeys(stated, _figure(single))
    figures: dict[str, Any] = stated
    if not any(stated.values()):
        salary = parse_salary(single.text, None, country) if single.text else None
        figures = salary.fields() if salary else {}
    for field, value in figures.items():
        ad.cite(field, value, pay)
    if figures:
        currency = pay["currency"] or amount["currency"] or job["salaryCurrency"]
        ad.cite("salary_currency", currency_code(currency.text, country), currency)
        unit = amount["unitText"] or pay["unitText"] or amount["unitCode"] or pay["unitCode"]
        period = _UNIT_CODES.get(unit.text) or salary_period(unit.text)
        # Forms default to "YEAR", and employers type an hourly or monthly figure under it.
        claimed = Salary("", ad.get("salary_min"), ad.get("salary_max"), ad.get("salary_currency"), period)
        if (claimed.minimum or claimed.maximum) and is_plausible(claimed):
            ad.cite("salary_period", period, unit)


def _figure(value: _Value) -> float | None:
    """One amount. A range or a sentence is no figure."""
    if isinstance(value.first, str) and not re.fullmatch(r"\d+(?:\.\d\d?|\.\d{4,})?", value.text):
        salary = (
            parse_salary(value.text) if re.fullmatch(r"\W{0,2}[\d.,'’ ]+[kK]?\W{0,2}", value.text) else None
        )
        return salary.minimum if salary else None
    try:
        figure = float(value.text)
    except ValueError:
        return None
    return figure if figure > 1 and not value.text.startswith("9999999") else None  # forms demand a number


def _key(name: str) -> str:
    return (short_name(name) if ":" in name else name).lower()


def _mended(text: str) -> str:
    """Undo the reading of UTF-8 as Windows-1252, which happens inside a site's own database."""
    return text if text.isascii() else _MISDECODED.sub(_redecoded, text)


def _redecoded(match: re.Match[str]) -> str:
    octets = b"".join(bytes([ord(c)]) if ord(c) < 256 else c.encode("cp1252") for c in match[0])
    return octets.decode(errors="ignore") or match[0]
