"""Reparenting, splitting and synthesis."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from jobcache.broker.enrichment import regrouping
from jobcache.query.snapshot import Snapshots
from jobcache.store import Store
from jobcache.store.ads import read_ads
from tests.enrich.ads import Fleet, ad

EMPTY, REDACTED = {"cell": {"kind": "empty"}}, {"cell": {"kind": "redacted"}}


def cell(*values):
    return st.sampled_from([*values, EMPTY, REDACTED])


ADS = st.fixed_dictionaries(
    {"language": st.sampled_from(["en", "de"])},
    optional={
        "title": cell("Baker", "Cook"),
        "organization": cell("Acme", "Oven"),
        "description": cell("Bake.", "Cook."),
        "salary_min": cell(10, 20),
        "employment_type": cell(["full_time"], ["contract", "part_time"]),
        "posted_at": cell("2027-01-01"),
    },
)
NUMBERS = st.integers(0, 3)


def projections(fleet):
    ids = [row["ad_id"] for row in fleet.rows("ads")]
    cells = fleet.read(lambda tx: {ad_id: found.cells for ad_id, found in read_ads(tx.db, ids).items()})
    return cells, Snapshots(fleet.broker.store).ads().drop("role_id").rows()


@settings(max_examples=25)
@given(st.lists(ADS, min_size=4, max_size=4), st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=6))
def test_no_move_or_split_changes_a_projection(ads, moves):
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "jobs.db") as store:
        fleet = Fleet(store)
        fleet.offered = {}
        fleet.publish(*ads)
        before = projections(fleet)
        for mover, host in moves:
            if mover == host and [mover] not in fleet.roles():
                fleet.write(regrouping.split, fleet.row(mover)["ad_id"], "a test")
                assert [mover] in fleet.roles()
            else:
                fleet.write(regrouping.move, fleet.row(mover)["ad_id"], fleet.row(host)["role_id"], "a test")
                assert fleet.row(mover)["role_id"] == fleet.row(host)["role_id"]
            assert projections(fleet) == before


def test_synthesis_promotes_the_majority_and_fills_only_true_blanks(fleet):
    euros = {"salary_min": 60000, "salary_currency": "EUR"}
    fleet.publish(ad(salary_min=1, remote="onsite"))
    fleet.publish(ad(**euros, remote="hybrid"), ad(**euros), ad(), ad(salary_min=EMPTY))
    role_id = fleet.row(0)["role_id"]
    gains = fleet.operate(regrouping.synthesize, role_id, "tidy")
    assert gains == {fleet.row(3)["ad_id"]: ["salary_min", "salary_currency"]}
    shown = [fleet.ads()[fleet.url(number)] for number in range(5)]
    assert [each.get("salary_min") for each in shown] == [1, 60000, 60000, 60000, None]
    assert [each.get("salary_currency") for each in shown] == [None, "EUR", "EUR", "EUR", None]
    assert [each.get("remote") for each in shown] == ["onsite", "hybrid", None, None, None]
    assert fleet.rows("roles")[0]["cells"]["salary_min"] == 60000
    assert [row["details"]["filled"] for row in fleet.rows("actions") if row["kind"] == "synthesize"] == [
        gains
    ]
