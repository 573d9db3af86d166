"""Alerts as text, JSON Lines, HTML and Atom. An ad's words stay text in each."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from html import escape
from typing import Any
from uuid import NAMESPACE_URL, uuid5
from xml.etree import ElementTree

import polars as pl

from jobcache.query.search.saved import Alert
from jobcache.store.ads import LONG_FIELDS

type Ad = dict[str, Any]

# These would steer a terminal, or make an XML file invalid.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }}
body {{ max-width: 44rem; margin: 2rem auto; padding: 0 1rem }}
ul {{ list-style: none; padding: 0 }} li {{ margin: 0 0 .8rem }} a {{ font-weight: 600 }}
</style>
<h1>{title}</h1>
{sections}
</html>
"""


def headline(alerts: Sequence[Alert]) -> str:
    """How many roles are new, as a subject line."""
    return _counted(len({role_id for alert in alerts for role_id in alert.roles["role_id"]}))


def listing(roles: pl.DataFrame) -> str:
    """Three lines for each role: its title, its facts and its link."""
    return "".join(f"{_title(ad)}\n  {_facts(ad)}\n  {ad['url']}\n" for ad in roles.iter_rows(named=True))


def as_text(alerts: Sequence[Alert]) -> str:
    """Nothing at all if nothing is new, so that cron sends no mail."""
    return "\n".join(
        f"{alert.name}: {_counted(len(alert.roles))}\n\n{listing(alert.roles)}"
        for alert in alerts
        if len(alert.roles)
    )


def as_json(alerts: Sequence[Alert]) -> str:
    """A line for each role, with its search's name and every column but the descriptions."""
    return "".join(
        alert.roles.select(pl.lit(alert.name).alias("search"), pl.exclude(LONG_FIELDS)).write_ndjson()
        for alert in alerts
        if len(alert.roles)
    )


def as_html(alerts: Sequence[Alert]) -> str:
    """A page that makes no outside request."""
    sections = []
    for alert in alerts:
        items = (
            f'<li><a href="{escape(ad["url"])}">{escape(_title(ad))}</a><br>{escape(_facts(ad))}</li>\n'
            for ad in alert.roles.iter_rows(named=True)
        )
        sections.append(
            f"<h2>{escape(alert.name)}: {_counted(len(alert.roles))}</h2>\n<ul>{''.join(items)}</ul>"
        )
    return _PAGE.format(title=headline(alerts), sections="\n".join(sections))


def as_atom(alerts: Sequence[Alert]) -> str:
    """A feed of the new roles and of those reported lately, so that its reader may skip a run."""
    now, names = datetime.now(UTC), ", ".join(alert.name for alert in alerts)
    feed = ElementTree.Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _describe(feed, "searches", names, f"New roles: {names}", now)
    ElementTree.SubElement(ElementTree.SubElement(feed, "author"), "name").text = "jobcache"
    ads: dict[str, Ad] = {}
    searches: dict[str, list[str]] = {}
    for alert in alerts:
        for ad in (*alert.roles.iter_rows(named=True), *alert.earlier.iter_rows(named=True)):
            ads.setdefault(ad["ad_id"], ad)
            searches.setdefault(ad["ad_id"], []).append(alert.name)
    for ad in sorted(ads.values(), key=lambda ad: ad.get("reported_at", now), reverse=True):
        entry = ElementTree.SubElement(feed, "entry")
        _describe(entry, "ad", ad["ad_id"], _title(ad), ad["first_seen"])
        ElementTree.SubElement(entry, "link", href=ad["url"])
        ElementTree.SubElement(entry, "summary").text = _facts(ad)
        for name in searches[ad["ad_id"]]:
            ElementTree.SubElement(entry, "category", term=name)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(feed, "unicode")}\n'


FORMATS: dict[str, Callable[[Sequence[Alert]], str]] = {
    "text": as_text,
    "json": as_json,
    "html": as_html,
    "atom": as_atom,
}


def _describe(element: ElementTree.Element, kind: str, key: str, title: str, updated: datetime) -> None:
    identity = uuid5(NAMESPACE_URL, f"jobcache:{kind}:{key}").urn
    for tag, text in ("id", identity), ("title", title), ("updated", updated.isoformat(timespec="seconds")):
        ElementTree.SubElement(element, tag).text = text


def _title(ad: Ad) -> str:
    return _CONTROLS.sub(" ", ad["title"] or "Untitled")


def _facts(ad: Ad) -> str:
    remote = None if ad["remote"] == "onsite" else ad["remote"]
    facts = (ad["organization"], ad["location"], remote, _pay(ad))
    return _CONTROLS.sub(" ", " · ".join(filter(None, facts)))


def _pay(ad: Ad) -> str | None:
    lowest, highest = (
        ad[name] and f"{ad[name]:,.2f}".removesuffix(".00") for name in ("salary_min", "salary_max")
    )
    if ad["salary"] or not (lowest or highest):
        return ad["salary"] or None
    amount = (
        lowest
        if lowest == highest
        else f"{lowest}–{highest}"
        if lowest and highest
        else f"from {lowest}"
        if lowest
        else f"up to {highest}"
    )
    return " ".join(
        filter(None, (amount, ad["salary_currency"], ad["salary_period"] and f"per {ad['salary_period']}"))
    )


def _counted(roles: int) -> str:
    return "1 new role" if roles == 1 else f"{roles:,} new roles"
