"""The reducers and the candidate exporter."""

import json
from contextlib import ExitStack

import pytest
from click.testing import CliRunner
from sqlalchemy import select

import jobcache
from jobcache.cli import main
from jobcache.contract import BadInput, Refused
from jobcache.contract.gateway import Aggregate, Demand
from jobcache.store import tables
from jobcache.workspace.reducers import reduce


def stored(cache, column):
    with cache.store.read() as db:
        return db.scalars(select(column)).all()


@pytest.fixture
def crowd(cache, web, tmp_path):
    """Twelve people applied to Acme. Four were interviewed, and two more were turned down."""
    with ExitStack() as stack:
        workspaces = []
        for number, status in enumerate(["interview"] * 4 + ["rejected"] * 2 + ["applied"] * 6):
            workspace = stack.enter_context(jobcache.open_workspace(tmp_path / f"w{number}.db", cache))
            workspace.add(web.data, status=status, organization="What I typed")
            workspace.sync()
            workspaces.append(workspace)
        yield workspaces


def test_the_command_publishes_rounded_rows_keyed_by_the_shared_ads(crowd, cache):
    arguments = ["workspace", "reduce", *(str(w.path) for w in crowd), "--store", str(cache.store.path)]
    shown = CliRunner().invoke(main, arguments).output
    replies = [{"organization": "Acme", "workspaces": 10, "replied": 0.5, "interviewed": 0.3}]
    demand = [{"country_code": "DE", "remote": None, "workspaces": 10, "applied": 0.9}]
    assert [json.loads(line)["rows"] for line in shown.splitlines()] == [replies, demand]
    assert stored(cache, tables.aggregates.c.output) == []
    for _ in range(2):
        assert CliRunner().invoke(main, [*arguments, "--publish"]).exit_code == 0
    assert sorted(stored(cache, tables.aggregates.c.output), key=str) == [demand, replies]


def test_forks_and_those_who_opted_out_do_not_fill_a_cohort(crowd, tmp_path):
    crowd[9].configure(share_statistics=False)
    with crowd[0].fork(tmp_path / "fork.db") as fork:
        assert [aggregate.rows for aggregate in reduce([*crowd[:10], fork])] == [[], []]
        assert all(aggregate.rows for aggregate in reduce(crowd[:11]))
        crowd[0].configure(share_statistics=False)  # its jobs must not be counted through the copy
        assert [aggregate.rows for aggregate in reduce([*crowd[:11], fork])] == [[], []]


@pytest.mark.parametrize(
    ("reducer", "workspaces", "reason"),
    [
        ("demand", 9, "small_cohort"),
        ("notes", 10, "unknown_reducer"),
        ("employer_replies", 10, "unknown_reducer"),
    ],
)
def test_the_broker_takes_only_a_named_reducers_large_rows(workspace, reducer, workspaces, reason):
    row = Demand(country_code="DE", remote=None, workspaces=workspaces, applied=0.5)
    with pytest.raises(Refused, match=reason):
        workspace.gateway.shared.publish(Aggregate(reducer=reducer, min_cohort=10, rows=[row]))


def test_a_profile_leaves_only_on_consent_and_can_be_withdrawn(workspace, job, cache):
    quarry = workspace.quarry("cv", "en")
    quarry.add("Skills", text="- Python, SQL\n- I was taught all this by my aunt Mary")
    quarry.add("Experience", "Secret Agency")
    seen = workspace.candidate.preview()
    workspace.sync()
    assert stored(cache, tables.candidates.c.profile) == []

    workspace.candidate.export(consent=seen)
    quarry.add("Skills", text="Added later")
    workspace.sync()
    profile = {
        "exporter": "candidate_profile",
        "skills": ["Python", "SQL"],
        "languages": ["en"],
        "countries": ["DE"],
    }
    assert stored(cache, tables.candidates.c.profile) == [profile]
    with pytest.raises(BadInput, match="current preview"):
        workspace.candidate.export(consent=seen)

    workspace.candidate.withdraw()
    assert workspace.candidate.state().waiting
    workspace.sync()
    assert stored(cache, tables.candidates.c.profile) == []
