"""The API against its own OpenAPI document, with requests that schemathesis makes up from it."""

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi import checks

from jobcache.broker.http.gate import HttpLimits
from tests.fleet.serving import Served

# Not `positive_data_acceptance`: a well-formed request may still name no lease, device or source.
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
    checks.negative_data_rejection,
]


@pytest.mark.parametrize("caller", ["device", "operator", "gateway", "monitoring"])
def test_every_answer_is_as_documented(world, tmp_path, caller):
    world.collect()
    limits = HttpLimits(requests_per_second=1e6, stranger_requests_per_second=1e6)
    with Served(world.broker, tmp_path, limits=limits) as served:
        kind = caller.removesuffix("ing")
        secret = served.enroll()["secret"] if kind == "device" else served.admin.issue(kind).secret
        schema = schemathesis.openapi.from_dict(served.http().get("/openapi.json").json())
        operations = [result.ok() for result in schema.include(tag=caller).get_all_operations()]
        assert operations
        for operation in operations:
            try_out(operation, served.url, secret)


def try_out(operation, url, secret):
    modes = st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

    @settings(max_examples=25, phases=[Phase.generate])
    @given(modes)
    def call(case):
        headers = {"Authorization": f"Bearer {secret}"}
        case.call_and_validate(base_url=url, headers=headers, checks=CHECKS, timeout=60, proxies={"all": ""})

    call()
