"""Every folder under tests/fixtures, with one result for each field."""

from functools import cache

import pytest

from jobcache.kit import registry
from jobcache.kit.fixtures import find_fixtures
from tests.support import ROOT

FIXTURES = find_fixtures(ROOT / "tests" / "fixtures")
each_fixture = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda fixture: fixture.name)


@cache
def result_of(fixture):
    return fixture.run(registry.adapters()[fixture.meta.adapter])


@each_fixture
def test_outcome(fixture):
    result, expected = result_of(fixture), fixture.expected
    assert result.get("outcome") == expected.get("outcome")
    assert result.get("discovered") == expected.get("discovered")
    assert result.get("fields", {}).keys() <= expected.get("fields", {}).keys(), "a field is new"


@pytest.mark.parametrize(
    ("fixture", "field"),
    [
        pytest.param(fixture, field, id=f"{fixture.name}/{field}")
        for fixture in FIXTURES
        for field in fixture.expected.get("fields", ())
    ],
)
def test_field(fixture, field):
    assert result_of(fixture).get("fields", {}).get(field) == fixture.expected["fields"][field]
