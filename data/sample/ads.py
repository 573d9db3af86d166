"""The sample's ads, put together from the TOML files beside this one. They are the same on every run.

An employer's jobs differ in trade, level or town, and share its boilerplate: hard negatives for
grouping. Its translations, and the job site's copies, are the same job under another URL.
"""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from html import escape
from importlib.resources import files
from itertools import product
from random import Random
from typing import Any


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files("jobcache.sample") / name).read_text(encoding="utf-8"))


EMPLOYERS, TRADES, WORDING = _read("employers.toml"), _read("trades.toml"), _read("wording.toml")

_LEVELS = (("Junior ", 0.76), ("", 1.0), ("Senior ", 1.28))
_HOURS_A_YEAR = 1900


@dataclass(frozen=True)
class Ad:
    board: str
    number: int
    requisition: str  # the true role
    employer: str
    trade: str
    level: int
    place: str
    language: str
    remote: str
    part_time: bool
    pay: float | None  # the middle of the range, for a year
    age: int  # in days, on the second day
    fate: str  # on the second day it "stays", "appears", "closes", gets a "raise" or an "update"

    @property
    def organization(self) -> str:
        return str(EMPLOYERS[self.employer]["name"])

    @property
    def title(self) -> str:
        return _LEVELS[self.level][0] + str(TRADES[self.trade][self.language]["title"])

    @property
    def address(self) -> list[str]:
        """Town, region and country code."""
        return self.place.split(", ")

    def salary(self, day: int) -> tuple[float, float, str, str] | None:
        """Lowest, highest, currency and period."""
        if self.pay is None or (day == 2 and EMPLOYERS[self.board].get("breaks")):
            return None
        middle = self.pay * (1.07 if day == 2 and self.fate == "raise" else 1)
        currency = EMPLOYERS[self.employer]["currency"]
        if TRADES[self.trade].get("hourly"):
            hourly = middle / _HOURS_A_YEAR
            return round(hourly * 3.8) / 4, round(hourly * 4.3) / 4, currency, "hour"
        return int(round(middle * 0.9, -3)), int(round(middle * 1.1, -3)), currency, "year"

    def opening(self, day: int) -> str:
        words = WORDING[self.language]
        team = words["team"].format(size=Random(self.requisition).randint(4, 14), town=self.address[0])
        paragraphs = [
            EMPLOYERS[self.employer]["about"][self.language],
            f"{team} {words['levels'][self.level]} {words[self.remote]}",
            *([words["update"]] if day == 2 and self.fate == "update" else []),
        ]
        return "".join(f"<p>{escape(paragraph, quote=False)}</p>" for paragraph in paragraphs)

    def lists(self) -> list[tuple[str, str]]:
        """Each heading, and its items as HTML."""
        random, trade = Random(self.requisition), TRADES[self.trade][self.language]
        return [
            (
                WORDING[self.language][part],
                "".join(f"<li>{item}</li>" for item in random.sample(trade[part], len(trade[part]) - 1)),
            )
            for part in ("duties", "skills")
        ]

    def body(self, day: int) -> str:
        return self.opening(day) + "".join(f"<h3>{name}</h3><ul>{items}</ul>" for name, items in self.lists())

    def is_open(self, day: int) -> bool:
        return self.fate != ("appears" if day == 1 else "closes")


@cache
def all_ads() -> list[Ad]:
    own = [ad for board, employer in EMPLOYERS.items() if "trades" in employer for ad in _ads_of(board)]
    copies = [
        replace(ad, board=board, number=7000 + number, age=max(ad.age - 2, min(ad.age, 2)))
        for board, site in EMPLOYERS.items()
        if site["format"] == "site"
        for number, ad in enumerate(Random(board).sample(own, site["ads"]))
    ]
    return own + copies


def _ads_of(board: str) -> list[Ad]:
    employer, random = EMPLOYERS[board], Random(board)
    language, *others = employer["about"]
    jobs = random.sample(
        [*product(employer["trades"], range(len(_LEVELS)), employer["places"])], employer["ads"]
    )
    first_number, ads = random.randrange(4_000_000, 8_000_000), []
    for count, (trade, level, place) in enumerate(jobs):
        (fate,) = random.choices(("stays", "appears", "closes", "raise", "update"), (78, 7, 6, 5, 4))
        (remote,) = random.choices(("onsite", "hybrid", "remote"), (2, 5, 3))
        pay = TRADES[trade]["pay"] * employer["pay"] * _LEVELS[level][1] * random.uniform(0.95, 1.05)
        ad = Ad(
            board=board,
            number=first_number + 20 * count,
            requisition=f"{board[:3].upper()}-{101 + count}",
            employer=board,
            trade=trade,
            level=level,
            place=place,
            language=language,
            remote="onsite" if TRADES[trade].get("on_site") else remote,
            part_time=trade in ("support", "nurse", "warehouse") and random.random() < 0.35,
            pay=pay if random.random() < employer["shows_pay"] else None,
            age=0 if fate == "appears" else 2 + int(random.triangular(0, 80, 0)),
            fate=fate,
        )
        ads.append(ad)
        ads += [
            replace(ad, number=ad.number + 1, language=other) for other in others if random.random() < 0.3
        ]
    return ads
