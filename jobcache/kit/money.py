"""Amounts of money as they are written: currencies, and numbers in any local format."""

import re
from dataclasses import dataclass
from functools import cache

from jobcache.kit.passage import Passage
from jobcache.kit.vocabulary import fold, phrases

# Roughly how many units buy a US dollar. It judges whether an amount could be pay; nothing is converted.
UNITS_PER_DOLLAR = {
    code: units
    for units, codes in {
        0.3: "BHD KWD OMR",
        1: "AUD CAD CHF EUR GBP JOD NZD SGD USD",
        4: "AED BGN BRL GEL ILS MYR PEN PLN QAR RON SAR TND",
        10: "CNY DKK GHS GTQ HKD MAD NOK SEK",
        30: "CZK DOP EGP MXN PHP THB TRY TWD UAH UYU ZAR",
        120: "BDT INR ISK JPY KES RSD RUB",
        400: "CRC HUF KZT LKR PKR",
        1_200: "ARS CLP KRW NGN",
        4_000: "COP UGX",
        20_000: "IDR VND",
    }.items()
    for code in codes.split()
}
_SIGNS = {
    "€": "EUR", "£": "GBP", "₹": "INR", "₴": "UAH", "₽": "RUB", "₩": "KRW", "₪": "ILS", "₺": "TRY",
    "₱": "PHP", "₦": "NGN", "฿": "THB", "₫": "VND", "円": "JPY", "us$": "USD", "$us": "USD", "ca$": "CAD",
    "c$": "CAD", "a$": "AUD", "au$": "AUD", "nz$": "NZD", "s$": "SGD", "hk$": "HKD", "r$": "BRL",
    "원": "KRW", "บาท": "THB", "mx$": "MXN", "nt$": "TWD",
}  # fmt: skip
_PESOS = {"MX": "MXN", "AR": "ARS", "CL": "CLP", "CO": "COP", "UY": "UYU", "DO": "DOP"}
_DOLLARS = {"CA": "CAD", "AU": "AUD", "NZ": "NZD", "SG": "SGD", "HK": "HKD", "TW": "TWD"}
LOCAL = "local"  # the mark of an amount that names no currency, but is counted as only its region does
# Signs and words that several currencies share: the currency by country, and under "" the one elsewhere.
_SHARED = {
    "$": {**_DOLLARS, **_PESOS, "": "USD"},
    "¥": {"CN": "CNY", "JP": "JPY"},
    "元": {"CN": "CNY", "TW": "TWD", "HK": "HKD"},
    LOCAL: {
        "CN": "CNY", "JP": "JPY", "TW": "TWD", "KR": "KRW", "IN": "INR", "PK": "PKR", "BD": "BDT",
        "LK": "LKR", "ID": "IDR", "VN": "VND",
    },
    "kr": {"SE": "SEK", "NO": "NOK", "DK": "DKK", "IS": "ISK"},
    "peso": {**_PESOS, "PH": "PHP"},
    "franc": {"": "CHF"},
    "rupee": {"PK": "PKR", "LK": "LKR", "": "INR"},
}  # fmt: skip
_HOME_COUNTRY = {
    "sv": "SE", "no": "NO", "nb": "NO", "da": "DK", "is": "IS", "ja": "JP", "zh": "CN", "ko": "KR",
    "id": "ID", "vi": "VN", "hi": "IN",
}  # fmt: skip
_ALSO_WORDS = {"TRY", "PHP", "PEN", "MAD", "GEL", "COP", "RUB", "SAR", "RON", "CAD"}  # money only in capitals
_SCALES = {"thousand": 1e3, "wan": 1e4, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9}
_BORROWED = {"juta": "million", "jt": "million", "trieu": "million"}  # also used in English ads
# East Asia counts in ten thousands, and may go on after the character: "24万5000" is 245,000.
_COUNTERS = {
    counter: size
    for size, counters in {
        1e2: "百 백", 1e3: "千 천 พัน", 1e4: "万 萬 만 หมื่น", 1e5: "แสน", 1e6: "tr jt", 1e8: "億 亿 억",
    }.items()
    for counter in counters.split()
}  # fmt: skip
_COUNTER = re.compile(
    r"(?: (?=[\u0e00-\u0e7f]))?([百백千천万萬만億亿억]|พัน|หมื่น|แสน|(?:tr|jt)(?=[0-9]))"
    r"(?: (?=[0-9,]+[千천万萬만원円元]))?"
)

SIGNS = "$€£¥₹₴₽₩₪₺₱₦฿₫円元원"
REGIONAL_SCALE = re.compile(
    r"[千万萬만]|(?<![a-z])(?:juta|jt|trieu|tr(?![a-z])|lakh|lac|crore|lpa)|लाख|(?<=\d)w\b"
)
SIGN = re.compile(f"[{SIGNS}]|บาท")
_NUMBER = re.compile(
    r"""(?<![0-9])
    (?: [0-9]{1,3} (?: (?:,[0-9]{2}){0,3} (?:,[0-9]{3}){1,4} | (?:[.' ][0-9]{3}){1,4} | ,[ ][05]00 ) (?![0-9])
      | [0-9]{1,12} )
    (?P<fraction> [.,][0-9]{1,15} (?![0-9]) )?
    (?: [.,][-=]{1,2} (?![0-9]) )?  # "3.500,-"
    """,
    re.VERBOSE,
)
_DOLLAR = r"(?:\b(?:us|ca|au|nz|hk|mx|nt|[cars]))?\$(?:us\b)?"
_DEVANAGARI = "[\u0900-\u0963]{1,9}"  # its vowel signs don't count as letters
_SIGN_OR_WORD = rf"{_DOLLAR}|{SIGN.pattern}|{_DEVANAGARI}|(?<![^\W\d])[^\W\d_]{{1,9}}(?![^\W\d])"
_MARK_BEFORE = re.compile(rf"({_SIGN_OR_WORD})\.? {{0,2}}$")
# A mark may follow the stop of "12 tys. zł", or the plus of "60.000+ €".
_MARK_AFTER = re.compile(rf"(?:(?<=[^\W\d]{{3}})\.|(?<=\d)\+)? {{0,2}}\(?({_SIGN_OR_WORD})\)?")


@dataclass(slots=True)
class Amount:
    """A number in a text, with the scale and the currency marks that touch it."""

    number: float
    scale: float
    marks: list[str]  # currency codes, and shared signs such as "$"
    start: int
    end: int

    @property
    def value(self) -> float:
        return self.number * self.scale


def currency_code(text: object, country: str | None = None, language: str | None = None) -> str | None:
    """The ISO 4217 code for a sign, name or code. "$" and "kr" depend on the country."""
    if not isinstance(text, str):
        return None
    text = text.strip()
    if mark := _mark(fold(text[:20]).rstrip("."), text.upper()):
        return resolve_currency([mark], country, language)
    return text.upper() if text.upper() in _iso_codes() else None


@cache
def _iso_codes() -> frozenset[str]:
    import pycountry

    return frozenset(currency.alpha_3 for currency in pycountry.currencies) - {"XXX"}


def resolve_currency(marks: list[str], country: str | None, language: str | None) -> str | None:
    """One currency from an amount's marks. A code beats a shared sign, as in "$90,000 CAD"."""
    for mark in marks:
        if mark not in _SHARED:
            return mark
    if not marks or (marks[0] == "$" and country is None and language in ("es", "fr")):
        return None  # pesos or Canadian dollars, as likely as US ones
    by_country = _SHARED[marks[0]]
    return by_country.get(country or _HOME_COUNTRY.get(language or "", "")) or by_country.get("")


def _mark(folded: str, written: str) -> str | None:
    if written == "đ":
        return "VND"
    if folded in _SHARED and folded != LOCAL:
        return folded
    code = folded.upper()
    if code in UNITS_PER_DOLLAR:
        return code if code not in _ALSO_WORDS or written == code else None
    return _SIGNS.get(folded) or phrases("currency").meanings.get(folded)


def _opens_next(amount: Amount, mark: re.Match[str]) -> bool:
    """Whether a mark belongs to the number after it, as in "scale 11 € 4.024"."""
    following = mark.string[mark.end() : mark.end() + 8]
    if following[:1].isdigit() and (amount.marks or mark[0].startswith(" ")):
        return True
    return amount.value < 100 and re.match(r" \d{1,3}[.,']?\d{3}", following) is not None


def parse_number(text: str) -> float | None:
    """The number that a text is, however it is written: "52.000", "1 234,50", "€60k", "25万".

    Money never has three decimals, so 50.000 and 50,000 are both fifty thousand.
    """
    passage = Passage(text.strip()[:60])
    found = amounts(passage, 0, len(passage.text))
    return found[0].value if found and (found[0].start, found[0].end) == (0, len(passage.text)) else None


def _number(match: re.Match[str]) -> float:
    fraction = match["fraction"] or ""
    whole = match.string[match.start() : match.start("fraction") if fraction else match.end()]
    return float(re.sub(r"\D", "", whole)[:15] + fraction.replace(",", "."))


def _count_on(amount: Amount, folded: str) -> None:
    """Extend an amount over Asian counters and the smaller figures after them."""
    total, part, figure, size = 0.0, 0.0, amount.number, 1.0
    is_first = True
    while counter := _COUNTER.match(folded, amount.end):
        size = _COUNTERS[counter[1]]
        if size < 1e4:  # it counts within the next large one: "3천5백만" is 3,500 times 10,000
            part += figure * size
        else:
            total, part = total + (part + figure) * size, 0
        amount.scale *= size if is_first else 1
        amount.end, figure = counter.end(), 0
        if rest := _NUMBER.match(folded, amount.end):
            figure, amount.end, is_first = _number(rest), rest.end(), False
    if size > 1:
        last = figure * size / 10 if figure < 10 else figure  # "1万5" is short for 15,000
        amount.number = (total + part + last) / amount.scale


def amounts(passage: Passage, start: int, end: int) -> list[Amount]:
    """Every number in a range, with the scale ("k") and the currency marks that touch it."""
    found: list[Amount] = []
    folded, taken = passage.folded, max(0, start - 12)
    for match in _NUMBER.finditer(folded, start, end):
        if match.start() < taken:
            continue
        number = _number(match)
        amount = Amount(number, 1, [], *match.span())
        _count_on(amount, folded)
        while before := _MARK_BEFORE.search(folded, max(taken, amount.start - 12), amount.start):
            written = passage.text[slice(*before.span(1))]
            is_rand = written == "R" and number >= 100 and not amount.marks and not match[0].isdigit()
            if not (mark := "ZAR" if is_rand else _mark(before[1], written)):
                break
            amount.marks.append(mark)
            amount.start = before.start()
        while len(amount.marks) < 4 and (after := _MARK_AFTER.match(folded, amount.end)):
            scale = phrases("scale", passage.language).meanings.get(after[1]) or _BORROWED.get(after[1])
            is_word = after[0] == " l"  # "₹12L" is in lakhs, but "3000 € l'an" is French
            mark = _mark(after[1], passage.text[slice(*after.span(1))])
            if scale and amount.scale == 1 and number < 10_000 and not is_word:
                amount.scale = _SCALES[scale]
            elif mark and not _opens_next(amount, after) and not (amount.marks and after[0][0] in ".+"):
                amount.marks.append(mark)
            else:
                break
            amount.end = after.end() if "(" in after[0] else after.end(1)
        if amount.marks == ["$"] and passage.language == "en" and re.fullmatch(r"\d\d\.\d\d[1-9]", match[0]):
            amount.number /= 1_000  # pay scales give hourly rates to a tenth of a cent
        taken = amount.end
        if not folded[amount.end : amount.end + 2].lstrip().startswith("%"):
            found.append(amount)
    return found
