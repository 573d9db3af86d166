import base64
import hashlib
import json
import subprocess
import sys

import jsonschema
import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

import jobcache
from jobcache.contract import FIELDS, Observation, TaskFailure, canonical_json, ids
from jobcache.contract.publish import published_files
from tests.broker import world
from tests.broker.world import job, observation
from tests.support import ROOT

URL = "https://jobs.example/1"
PACK = dict.fromkeys(
    ("id", "model_id", "model_version", "tokenizer_version", "chunking_version", "quantization"), "a"
)
EMBEDDING = {"pack": PACK | {"dimensions": 2, "normalization": "l2"}, "text_hash": "0" * 64}
LOCAL_FILE = {"id": "o", "store": "s3", "kind": "html", "key": "/tmp/page", "hash": "0" * 64, "size": 1}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text()
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)  # fmt: skip


def value(content, **more):
    return {"cell": {"kind": "value", "value": content}, **more}


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"fields": {}}, "needs a field"),
        ({"status": "failed"}, "needs an error"),
        ({"fields": {"company": value("Acme")}}, "did you mean `organization`"),
        ({"fields": {"title": value("Baker", evidence_ref_ids=["nowhere"])}}, "not in evidence_refs"),
        ({"fields": {"remote": value("sometimes")}}, "not one of"),
        ({"fields": {"salary_min": value("9")}}, "expected a number"),
        ({"fields": {"posted_at": value("2027-02-30")}}, "posted_at"),
        ({"fields": {"raw": value("x" * 3000)}}, "capped"),
        (
            {"fields": {"title": {"cell": {"kind": "value", "value": "A", "value_hash": "0" * 64}}}},
            "value_hash",
        ),
        ({"evidence_refs": [{"id": "source", "kind": "html"}] * 2}, "unique"),
        ({"evidence_refs": [{"id": "source", "kind": "text-range", "start": 5, "end": 2}]}, "range"),
        ({"object_refs": [LOCAL_FILE]}, "key"),
        ({"embeddings": [EMBEDDING | {"vector": [1.0]}]}, "not 2"),
        ({"embeddings": [EMBEDDING | {"object_id": "missing"}]}, "is cited"),
        ({"annotations": [{"kind": "unchanged"}]}, "carries no fields"),
        ({"role_id": "role_1"}, "Extra inputs"),
    ],
)
def test_an_observation_that_breaks_an_invariant_is_invalid(members, cause):
    with pytest.raises(ValidationError, match=cause):
        observation(URL, job(1), **members)


def test_the_hash_survives_json_and_ignores_what_is_left_out():
    seen = observation(URL, job(1, salary_min=30.0, raw={"é": [None, 1e21]}))
    for options in ({}, {"exclude_none": True}):
        assert (
            Observation.model_validate_json(seen.model_dump_json(**options)).true_hash()
            == seen.observation_hash
        )
    assert seen.revised(annotations=[]).observation_hash == seen.observation_hash
    assert seen.revised(timing_ms=2).observation_hash != seen.observation_hash


def test_only_the_final_error_closes_an_ad():
    closed, slow = TaskFailure("closed", "Gone."), TaskFailure("timeout", "Slow.")
    assert observation(URL, closed, errors=[slow.error, closed.error]).answer == "closed"
    assert observation(URL, closed, errors=[closed.error, slow.error]).answer == "failed"


def test_ad_text_stays_text_in_a_notebook():
    shown = observation(URL, job(1, title="<script>alert(1)</script>"))._repr_html_()
    assert "<script>" not in shown
    assert "&lt;script&gt;" in shown


@given(JSON)
def test_the_fast_encoder_writes_rfc_8785(document):
    assert canonical_json(document) == rfc8785.dumps(document)


@given(JSON, st.floats(0, 1e22), st.floats(0.01, 1e12))
def test_an_observation_is_hashed_as_rfc_8785_wherever_its_floats_are(content, number, pay):
    seen = observation(
        URL,
        job(1, salary_min=pay, raw={"\U0001f600": number, "\ufb33": 2.0}),
        annotations=[{"kind": "note", "value": content}],
        embeddings=[EMBEDDING | {"vector": [number, 1.0]}],
        errors=[TaskFailure("timeout", "Slow.", number).error],
    )
    assert seen.hashed_json() == rfc8785.dumps(
        seen.model_dump(exclude_none=True, exclude={"observation_hash"})
    )


@given(st.text())
def test_an_id_is_base32_of_ten_bytes_of_sha256(text):
    digest = hashlib.sha256(text.encode()).digest()[:10]
    assert ids.make_id("ad_", text) == "ad_" + base64.b32encode(digest).decode().lower()


@given(st.sampled_from(sorted(FIELDS)), JSON)
def test_a_normalizer_refuses_a_value_or_settles_it(name, content):
    normalize = FIELDS[name].normalize
    try:
        settled = normalize(content)
    except ValueError:
        return
    assert normalize(settled) == settled
    assert not (isinstance(settled, str) and "\0" in settled)


def test_the_published_schemas_and_vectors_are_current():
    on_disk = {file.name: file.read_text(encoding="utf-8") for file in (ROOT / "docs/contract").iterdir()}
    assert on_disk == published_files(), "run: python -m jobcache.contract.publish docs/contract"


def test_the_published_schema_takes_the_vector_and_refuses_a_wrong_value():
    files = published_files()
    schema, (document,) = (
        json.loads(files["observation.schema.json"]),
        json.loads(files["vectors.json"])["observations"],
    )
    jsonschema.validate(document, schema)
    rest = {name: member for name, member in document.items() if name != "observation_hash"}
    assert hashlib.sha256(rfc8785.dumps(rest)).hexdigest() == document["observation_hash"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"fields": {"remote": value("sometimes")}}, schema)


def test_importing_jobcache_loads_nothing_heavy_and_every_public_name_resolves():
    probe = "import sys, jobcache; print(sorted({'polars', 'pydantic', 'sqlalchemy'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "[]"
    assert all(callable(getattr(jobcache, name)) for name in jobcache.__all__)


def test_a_changed_copy_is_not_taken_for_its_original():
    seen, other = (world.observation("https://board.example/acme/1", world.job(n)) for n in (1, 2))
    copy = seen.model_copy(update={"fields": other.fields})
    assert (copy.true_hash(), copy.normalized_values) == (other.observation_hash, other.normalized_values)
    assert copy.observation_hash == seen.observation_hash != copy.true_hash()
