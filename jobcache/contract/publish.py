"""JSON Schemas and test vectors for other languages: `python -m jobcache.contract.publish docs/contract`."""

import json
import sys
from pathlib import Path
from typing import Any

from jobcache.contract import (
    FIELDS,
    AdapterSpec,
    BadInput,
    Discovery,
    LeaseRequest,
    Model,
    Observation,
    ObservationOptions,
    Offer,
    Receipt,
    Submission,
    canonical_json,
    ids,
    json_hash,
    normalize_url,
    public_url,
)

MESSAGES: dict[str, type[Model]] = {
    "observation": Observation, "observation-options": ObservationOptions, "adapter-spec": AdapterSpec,
    "discovery": Discovery, "lease-request": LeaseRequest, "offer": Offer, "submission": Submission,
    "receipt": Receipt,
}  # fmt: skip

URLS = (
    "HTTPS://Jobs.Example.COM:443/Careers/Baker/",
    "https://example.com",
    "http://example.com:8080/a/./b/../c//",
    "https://example.com/job?b=2&a=3&a=1&empty=&flag",
    "https://example.com/job?utm_source=mail&gclid=1&gh_src=x&lever-source=y&refId=z&trackingId=w",
    "https://example.com/job?ref=A7&source=2&id=9&gh_jid=44&jk=ab12",
    "https://example.com/job?refid=A7",
    "https://example.com/job#apply",
    "https://example.com/#/job/12?utm_medium=x",
    "https://example.com/careers#!job=12",
    "https://example.com/%7ebaker%2fcook/%c3%a4?q=%41%20b+c%2b",
    "https://example.com/100%/pay",
    "https://bücher.example/Bäcker stelle",
    "https://example.com/job;jsessionid=8F2A?id=4&PHPSESSID=1&signature=abc&to=ann%40example.org",
    "https://example.com/job?token=4d1f0c9a7b3e5d2f8a6c&id=4",
    "https://boards.greenhouse.io/embed/job_app?token=4012345&for=acme",
    "https://ann:secret@example.com/job",
    "ftp://example.com/job",
    "example.com/job",
)
DOCUMENTS: tuple[Any, ...] = (
    {"b": [1, 2.0, 1e21, 1e-7, 0.1], "a": None, "c": True},
    {"\U0001f600": 1, "\ufb33": 2, "é": 'line\nbreak \u001f \u2028 "quoted"'},
)
ORGANIZATIONS = ("Müller & Söhne GmbH & Co. KG", "ACME, Inc.", "L'Atelier S.A.", "Limited")

_SHAPES: dict[str, dict[str, Any]] = {
    "text": {"type": "string", "minLength": 1},
    "number": {"type": "number", "exclusiveMinimum": 0},
    "date": {"type": "string", "pattern": r"^\d{4}-\d\d-\d\d"},
    "list": {"type": "array", "minItems": 1},
    "json": {"not": {"type": "null"}},
}


def published_files() -> dict[str, str]:
    """The schemas, the field table and the test vectors, by file name."""
    documents = {f"{name}.schema.json": _schema(model) for name, model in MESSAGES.items()}
    documents["vectors.json"] = _vectors()
    files = {name: json.dumps(body, indent=1, ensure_ascii=False) + "\n" for name, body in documents.items()}
    return files | {"fields.md": _field_table()}


def _schema(model: type[Model]) -> dict[str, Any]:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
    observation = schema if model is Observation else schema.get("$defs", {}).get("Observation")
    if observation:
        observation["properties"]["fields"]["properties"] = {name: _field_schema(name) for name in FIELDS}
    return schema


def _field_schema(name: str) -> dict[str, Any]:
    spec = FIELDS[name]
    choices = {"enum": list(spec.choices)} if spec.choices else {}
    value = _SHAPES[spec.type] | ({"items": choices} if spec.type == "list" else choices)
    cell = {"properties": {"value": value}}
    return {"$ref": "#/$defs/ObservedField", "description": spec.about, "properties": {"cell": cell}}


def _vectors() -> dict[str, Any]:
    url = "https://example.com/jobs/1"
    observation = Observation.sealed(
        task_id="task_1", ad_id=ids.ad_id(url, "de"), device_id="device_1", session_id="session_1",
        app_version="1", device_runtime_version="1", adapter_id="example", adapter_version="1",
        status="success", fetched_at="2027-01-05T08:00:00.000Z",
        url=url, resolved_url=url, url_hash=ids.url_hash(url),
        content_hash=json_hash("page"), timing_ms=12, bytes_read=2048, resource_policy={"on_battery": False},
        fields={
            "title": {"cell": {"kind": "value", "value": "Bäckerin"}, "evidence_ref_ids": ["e1"]},
            "language": {"cell": {"kind": "value", "value": "de"}},
            "salary_min": {"cell": {"kind": "value", "value": 18.5}},
            "workload": {"cell": {"kind": "empty"}},
        },
        evidence_refs=[{"id": "e1", "kind": "html", "locator": "h1"}], errors=[],
    )  # fmt: skip
    return {
        "urls": [_url_vector(url) for url in URLS],
        "organizations": [{"name": n, "key": ids.org_key(n), "org_id": ids.org_id(n)} for n in ORGANIZATIONS],
        "json": [_json_vector(document) for document in DOCUMENTS],
        "observations": [observation.model_dump(mode="json", exclude_none=True)],
    }


def _json_vector(document: Any) -> dict[str, Any]:
    return {"value": document, "canonical": canonical_json(document).decode(), "hash": json_hash(document)}


def _url_vector(url: str) -> dict[str, Any]:
    try:
        spellings = {"url": url, "normalized": normalize_url(url), "public": public_url(url)}
    except BadInput:
        return {"url": url, "refused": True}
    return spellings | {
        "url_hash": ids.url_hash(url),
        "ad_id_en": ids.ad_id(url, "en"),
        "role_id": ids.role_id(url),
    }


def _field_table() -> str:
    inherits = {"ad": "never", "language": "within a language", "role": "always"}
    compared = {"exact": "exactly", "day": "within a day, if relative", "never": "never"}
    rows = [
        f"| `{name}` | {spec.type} | {' '.join([spec.about, ', '.join(spec.choices)]).strip()} "
        f"| {inherits[spec.inherits]} | {compared[spec.compare]} |"
        for name, spec in FIELDS.items()
    ]
    head = ["# Fields\n", "| Field | Type | Meaning | Inherited | Compared |", "|---" * 5 + "|"]
    return "\n".join([*head, *rows, ""])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for file_name, text in published_files().items():
        (folder / file_name).write_text(text, encoding="utf-8", newline="\n")
