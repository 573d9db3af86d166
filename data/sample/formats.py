"""The sample's boards, each written as its source family writes it."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape
from typing import Any

import pycountry

from jobcache.sample.ads import Ad

JSON, XML, HTML = "application/json", "application/xml", "text/html; charset=utf-8"

type Documents = dict[str, tuple[str, str]]  # by address, without its query: a content type and a body


@dataclass(frozen=True)
class Board:
    """One board's open ads, on one day."""

    name: str
    display_name: str
    format: Format
    ads: list[Ad]
    day: int
    midnight: datetime  # the start of the second day

    @property
    def url(self) -> str:
        return self.format.board_url.format(board=self.name)

    def posted(self, ad: Ad) -> datetime:
        return self.midnight - timedelta(days=ad.age, minutes=-(ad.number % 600) if ad.age else 0)


@dataclass(frozen=True)
class Format:
    board_url: str
    ad_url: str
    write: Callable[[Board], Documents]

    def url_of(self, ad: Ad) -> str:
        return self.ad_url.format(board=ad.board, number=ad.number, uuid=_uuid(ad))


def _uuid(ad: Ad) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{ad.board}/{ad.number}"))


def _country(ad: Ad) -> str:
    return str(pycountry.countries.lookup(ad.address[2]).name)


def _location(ad: Ad) -> str:
    town, region, _ = ad.address
    return f"{town}, {region or _country(ad)}"


def _greenhouse(board: Board) -> Documents:
    def job(ad: Ad) -> dict[str, Any]:
        pay = ad.salary(board.day)
        pay_range = pay and {
            "min_cents": round(pay[0] * 100),
            "max_cents": round(pay[1] * 100),
            "currency_type": pay[2],
            "title": f"Pay per {pay[3]}",
        }
        return {
            "id": ad.number,
            "internal_job_id": ad.number // 20,
            "requisition_id": ad.requisition,
            "title": ad.title,
            "company_name": ad.organization,
            "absolute_url": board.format.url_of(ad),
            "location": {"name": _location(ad)},
            "first_published": board.posted(ad).isoformat(),
            "language": ad.language,
            "content": escape(ad.body(board.day)),
            "pay_input_ranges": [pay_range] if pay_range else [],
        }

    jobs = [job(ad) for ad in board.ads]
    api = f"https://boards-api.greenhouse.io/v1/boards/{board.name}/jobs"
    return {api: (JSON, json.dumps({"jobs": jobs, "meta": {"total": len(jobs)}}))} | {
        f"{api}/{job['id']}": (JSON, json.dumps(job)) for job in jobs
    }


def _lever(board: Board) -> Documents:
    def job(ad: Ad) -> dict[str, Any]:
        entry = {
            "id": _uuid(ad),
            "text": ad.title,
            "hostedUrl": board.format.url_of(ad),
            "categories": {
                "location": _location(ad),
                "commitment": "Part-time" if ad.part_time else "Full-time",
            },
            "country": ad.address[2],
            "workplaceType": ad.remote,
            "createdAt": int(board.posted(ad).timestamp() * 1000),
            "description": ad.opening(board.day),
            "lists": [{"text": name, "content": items} for name, items in ad.lists()],
        }
        if pay := ad.salary(board.day):
            interval = "per-year-salary" if pay[3] == "year" else "per-hour-wage"
            entry["salaryRange"] = {"min": pay[0], "max": pay[1], "currency": pay[2], "interval": interval}
        return entry

    jobs = [job(ad) for ad in board.ads]
    api = board.url.replace("//jobs.", "//api.").replace(".co/", ".co/v0/postings/")
    return {api: (JSON, json.dumps(jobs))} | {f"{api}/{job['id']}": (JSON, json.dumps(job)) for job in jobs}


def _ashby(board: Board) -> Documents:
    def job(ad: Ad) -> dict[str, Any]:
        town, region, _ = ad.address
        address = {"addressLocality": town, "addressRegion": region, "addressCountry": _country(ad)}
        pay = ad.salary(board.day)
        salary = pay and {
            "compensationType": "Salary",
            "minValue": pay[0],
            "maxValue": pay[1],
            "currencyCode": pay[2],
            "interval": f"1 {pay[3].upper()}",
        }
        return {
            "id": _uuid(ad),
            "title": ad.title,
            "jobUrl": board.format.url_of(ad),
            "isListed": True,
            "location": town,
            "address": {"postalAddress": address},
            "workplaceType": {"onsite": "OnSite", "hybrid": "Hybrid", "remote": "Remote"}[ad.remote],
            "isRemote": ad.remote != "onsite",
            "employmentType": "PartTime" if ad.part_time else "FullTime",
            "publishedAt": board.posted(ad).isoformat(timespec="milliseconds"),
            "descriptionHtml": ad.body(board.day),
            "compensation": {"summaryComponents": [salary] if salary else []},
        }

    listing = json.dumps({"apiVersion": "1", "jobs": [job(ad) for ad in board.ads]})
    return {f"https://api.ashbyhq.com/posting-api/job-board/{board.name}": (JSON, listing)}


def _personio(board: Board) -> Documents:
    def tags(**values: object) -> str:
        return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())

    def position(ad: Ad) -> str:
        parts = [
            ("Über uns", ad.opening(board.day)),
            *((name, f"<ul>{items}</ul>") for name, items in ad.lists()),
        ]
        pay = ad.salary(board.day)
        return tags(
            id=ad.number,
            subcompany=escape(ad.organization),
            office=ad.address[0],
            name=escape(ad.title),
            jobDescriptions="".join(
                tags(jobDescription=tags(name=name, value=f"<![CDATA[{html}]]>")) for name, html in parts
            ),
            employmentType="permanent",
            schedule="part-time" if ad.part_time else "full-time",
            createdAt=board.posted(ad).isoformat(),
            salaryInformation=tags(min=pay[0], max=pay[1], currencyCode=pay[2], type=f"{pay[3]}ly")
            if pay
            else "",
        )

    positions = "".join(tags(position=position(ad)) for ad in board.ads)
    return {
        f"{board.url}/xml": (
            XML,
            f'<?xml version="1.0" encoding="UTF-8"?><workzag-jobs>{positions}</workzag-jobs>',
        )
    }


def _site(board: Board) -> Documents:
    def page(ad: Ad) -> str:
        town, region, country = ad.address
        address = {"addressLocality": town, "addressRegion": region, "addressCountry": country}
        data: dict[str, Any] = {
            "@context": "https://schema.org",
            "@type": "JobPosting",
            "title": ad.title,
            "hiringOrganization": {"@type": "Organization", "name": ad.organization},
            "jobLocation": {"@type": "Place", "address": {"@type": "PostalAddress", **address}},
            "employmentType": "PART_TIME" if ad.part_time else "FULL_TIME",
            "datePosted": board.posted(ad).date().isoformat(),
            "validThrough": (board.posted(ad) + timedelta(days=60)).date().isoformat(),
            "description": ad.body(board.day),
        }
        if pay := ad.salary(board.day):
            amount = {"minValue": pay[0], "maxValue": pay[1], "unitText": pay[3].upper()}
            data["baseSalary"] = {"@type": "MonetaryAmount", "currency": pay[2], "value": amount}
        return (
            f'<!doctype html><html lang="{ad.language}"><title>{ad.title} | {board.display_name}</title>'
            f'<script type="application/ld+json">{json.dumps(data)}</script>'
            f"<main><h1>{ad.title}</h1>{ad.body(board.day)}</main></html>"
        )

    pages = {board.format.url_of(ad): (HTML, page(ad)) for ad in board.ads}
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in pages)
    return pages | {
        board.url: (XML, f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>')
    }


def _format(board_url: str, ad_path: str, write: Callable[[Board], Documents]) -> Format:
    return Format(board_url, board_url.removesuffix("/sitemap.xml") + ad_path, write)


FORMATS = {
    "greenhouse": _format("https://job-boards.greenhouse.io/{board}", "/jobs/{number}", _greenhouse),
    "lever": _format("https://jobs.lever.co/{board}", "/{uuid}", _lever),
    "lever_eu": _format("https://jobs.eu.lever.co/{board}", "/{uuid}", _lever),
    "ashby": _format("https://jobs.ashbyhq.com/{board}", "/{uuid}", _ashby),
    "personio": _format("https://{board}.jobs.personio.de", "/job/{number}", _personio),
    "site": _format("https://{board}.example/sitemap.xml", "/jobs/{number}", _site),
}
