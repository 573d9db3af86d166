"""Grouping in a store, through annotate and match leases."""

import pytest
from sqlalchemy import event

from jobcache.broker import Selection
from jobcache.broker.admin.undo import undo
from jobcache.broker.enrichment import configuration, regrouping
from jobcache.broker.voting import rollback
from jobcache.contract import Annotation, BadInput
from jobcache.contract.enrichment import MAX_CANDIDATES, MAX_SPEAKERS, Grouping
from tests.enrich.ads import ad, prose

CITIES = ["Boise, ID", "Tampa, FL", "Denver, CO"]


def claiming_all(observation, task):
    verdict = {
        "same": dict.fromkeys(task.input["others"], 1000),
        "apart": [],
        "apart_from_mates": [],
        "keeps": [],
    }
    return observation.revised(annotations=[Annotation(kind="match", value=verdict)])


def test_a_repost_joins_the_first_ads_role_and_shows_what_it_did(fleet):
    fleet.publish(ad(salary_min=70000), ad("other", title="Accountant"))
    first = fleet.row(0)["role_id"]
    fleet.publish(ad(organization="Acme GmbH", location="Berlin"))
    assert fleet.roles() == [[0, 2], [1]]
    assert fleet.row(2)["role_id"] == first
    shown = fleet.ads()[fleet.url(2)]
    assert (shown["organization"], shown.get("salary_min")) == ("Acme GmbH", None)
    assert "description" not in fleet.row(2)["cells"]


def test_two_copies_that_arrive_together_join_the_older_ads_role(fleet):
    fleet.publish(ad(location="Germany"))
    first = fleet.row(0)["role_id"]
    fleet.publish(ad(), ad(organization="Acme GmbH"))  # they are closer to each other than to the first
    assert [fleet.row(number)["role_id"] for number in range(3)] == [first] * 3


def test_only_new_and_changed_ads_are_worked_on(fleet):
    fleet.publish(ad(), ad(title="Baker", organization="Oven", description=prose("bread")))
    assert (fleet.ran("annotate"), fleet.ran("match")) == (2, 0)
    fleet.pages[fleet.url(0)]["industry"] = "Retail"
    fleet.collect()
    assert fleet.ran("annotate") == 2
    fleet.pages[fleet.url(0)]["title"] = "Senior Data Engineer"
    fleet.collect()
    assert fleet.ran("annotate") == 3
    assert sorted(row["seniority"] or "" for row in fleet.rows("annotations")) == ["", "senior"]


def test_boilerplate_alone_makes_no_match_task_within_a_source(fleet):
    fleet.publish(*(ad(title=title, source="own") for title in ("Baker", "Welder", "Baker's Assistant")))
    assert fleet.ran("match") == 0
    fleet.publish(ad(title="Welder, Shipyard", source="board"))
    assert fleet.roles() == [[0], [1, 3], [2]]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_nationwide_ad_does_not_chain_cities(fleet, at_once):
    ads = [ad(location=place) for place in ["United States", *CITIES]]
    for some in [ads] if at_once else [[each] for each in ads]:
        fleet.publish(*some)
    assert sorted(map(len, fleet.roles())) == [1, 1, 2]
    assert len(fleet.roles()[0]) == 2


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 1, 0)])
def test_a_boards_copy_does_not_chain_two_of_an_employers_jobs(local, order):
    ads = [ad(source="own"), ad(source="board"), ad(title="Junior Data Engineer", source="own")]
    local.publish(*(ads[number] for number in order))
    assert sorted(sorted(order[number] for number in role) for role in local.roles()) == [[0, 1], [2]]


def test_an_ad_that_becomes_another_job_leaves_and_can_come_back(fleet):
    fleet.publish(ad())
    fleet.publish(ad(), ad())
    fleet.pages[fleet.url(0)] = ad("new", title="Truck Driver")
    fleet.collect()
    assert fleet.roles() == [[0], [1, 2]]
    assert sorted(role["cells"]["title"] for role in fleet.rows("roles")) == ["Data Engineer", "Truck Driver"]
    fleet.pages[fleet.url(0)] = ad()
    fleet.collect()
    assert fleet.roles() == [[0, 1, 2]]


def test_new_settings_regroup_the_stored_ads_without_reading_them_again(fleet):
    fleet.publish(*(ad(location=city) for city in CITIES))
    assert fleet.roles() == [[0], [1], [2]]
    fleet.operate(configuration.configure, grouping=Grouping(across_places=True))
    assert fleet.roles() == [[0, 1, 2]]
    fleet.operate(configuration.configure, grouping=Grouping())
    assert fleet.roles() == [[0], [1], [2]]
    assert fleet.ran("annotate") == 3


def test_the_operators_split_and_move_outlast_later_matches(fleet):
    fleet.publish(ad(), ad(), ad("other", title="Accountant"))
    fleet.operate(regrouping.split, fleet.row(1)["ad_id"], "two openings")
    fleet.operate(regrouping.move, fleet.row(2)["ad_id"], fleet.row(0)["role_id"], "one opening")
    for page in fleet.pages.values():
        page["description"] += " Apply soon."
    fleet.collect()
    assert fleet.roles() == [[0, 2], [1]]
    with pytest.raises(BadInput, match="only ad"):
        fleet.write(regrouping.split, fleet.row(1)["ad_id"], "again")


def test_an_alias_joins_an_employers_two_names(fleet):
    fleet.publish(
        ad(), ad(organization="Zenith Labs", description="Build our pipelines.", source="summaries")
    )
    assert fleet.roles() == [[0], [1]]
    fleet.operate(regrouping.alias, "Zenith Labs Inc.", "Acme", "renamed")
    assert fleet.roles() == [[0, 1]]
    assert fleet.ads()[fleet.url(1)]["organization"] == "Zenith Labs"
    with pytest.raises(BadInput, match="already stands for"):
        fleet.write(regrouping.alias, "Acme", "Zenith Labs", "a loop")
    fleet.operate(regrouping.alias, "Zenith Labs", None, "a mistake")
    assert fleet.roles() == [[0], [1]]


def test_a_strangers_match_waits_for_a_second_device(fleet):
    del fleet.offered["match"]
    fleet.publish(ad(), ad())
    assert fleet.waiting() == {"match": {"tasks": 1, "error": None}}
    fleet.offer("match")
    first, second = fleet.enroll("first", "second")
    fleet.work(first)
    assert fleet.roles() == [[0], [1]]
    fleet.work(second)
    assert fleet.roles() == [[0, 1]]


def test_a_rollback_takes_back_a_false_merge(fleet):
    fleet.tamper["local", "match"] = claiming_all
    fleet.publish(ad(), ad(location="Paris, France"))
    assert fleet.roles() == [[0, 1]]
    fleet.broker.write(rollback.roll_back, Selection(adapter="match"), "it lied")
    assert fleet.roles() == [[0], [1]]


@pytest.mark.parametrize(
    ("enricher", "value", "reason"),
    [
        ("annotate", {"skills": "all"}, "bad_annotation"),
        (
            "match",
            {"same": {"ad_x": 1000}, "apart": [], "apart_from_mates": [], "keeps": []},
            "not_a_candidate",
        ),
    ],
)
def test_a_malformed_answer_is_refused_by_name(local, enricher, value, reason):
    del local.offered[enricher]
    local.publish(ad(), ad())
    local.offer(enricher)
    kind = "facets" if enricher == "annotate" else enricher
    local.tamper["one", enricher] = lambda seen, _: seen.revised(
        annotations=[Annotation(kind=kind, value=value)]
    )
    (link,) = local.enroll("one", vouched=True)
    (lease,) = local.ask(link).leases
    assert {receipt.reason for receipt in link.submit(local.answers(link, lease))} == {reason}


def test_many_copies_cost_bounded_work_and_a_fixed_number_of_statements(local):
    statements = []
    event.listen(local.broker.store.engine, "before_cursor_execute", lambda *_: statements.append(1))
    local.publish(*[ad()] * 20)
    few = len(statements)
    local.publish(*[ad(title="Welder")] * 80)
    assert len(statements) - few < 1.5 * few
    assert sorted(map(len, local.roles())) == [20, 80]
    tasks = [task for lease in local.leases if lease.adapter_id == "match" for task in lease.tasks]
    assert max(len(task.input["others"]) for task in tasks) <= MAX_CANDIDATES + 2 * MAX_SPEAKERS


@pytest.mark.parametrize("undone", [True, False])
def test_the_operators_roles_outlast_a_rollback(fleet, undone):
    fleet.publish(ad(), ad(), ad("other", title="Night Nurse"), ad("third", title="Welder"))
    fleet.operate(regrouping.split, fleet.row(1)["ad_id"], "two openings")
    fleet.operate(regrouping.move, fleet.row(3)["ad_id"], fleet.row(2)["role_id"], "one opening")
    assert fleet.roles() == [[0], [1], [2, 3]]
    done = fleet.write(rollback.roll_back, Selection(adapter="board"), "it misread pay")
    if undone:
        fleet.write(undo, done.action_id, "it did not")
    fleet.collect()
    assert fleet.roles() == [[0], [1], [2, 3]]
