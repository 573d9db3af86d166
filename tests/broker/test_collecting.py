"""One vouched device, as in `collect`: what becomes of new, changed, closed and failing ads."""

import pytest

from jobcache.broker import Selection
from jobcache.broker.admin.undo import undo
from jobcache.broker.ads.explain import explain
from jobcache.broker.voting.rollback import roll_back
from jobcache.contract import BadInput, Delegate, Discovery, DiscoveryResult, Submission, TaskFailure, ids
from tests.broker.world import BOARD, DAY, SPEC, job


def test_a_board_becomes_ads_that_each_seed_a_role(world):
    result = world.collect()
    assert (result.found, result.new, result.complete, result.error) == (3, 3, True, None)
    assert world.ads()[world.url(0)] == job(0) | {
        "url": world.url(0), "closed": False, "ad_id": ids.ad_id(world.url(0), "en"),
    }  # fmt: skip
    assert {row["role_id"] for row in world.rows("ads")} == {ids.role_id(url) for url in world.pages}
    assert [row["name"] for row in world.rows("orgs")] == ["Acme"]


def test_each_value_is_stored_once(world):
    world.collect()
    assert {name for row in world.rows("ads") for name in row["cells"]} == {"url", "language"}
    assert [row["size"] for row in world.rows("texts")].count(len("Bake.")) == 1


def test_a_rerun_is_conditional_and_writes_no_cell(world):
    world.collect()
    before = [world.rows(table) for table in ("ads", "roles", "votes", "texts")]
    first_seen = world.explain(0).seen_at
    assert world.collect().unchanged == 3
    assert all(task.validators for task in world.leases[-1].tasks)
    assert [world.rows(table) for table in ("ads", "roles", "votes", "texts")] == before
    assert world.explain(0).seen_at > first_seen


def test_a_list_and_its_ads_share_one_reading_and_a_rerun_has_another(world):
    world.collect()
    world.collect()
    first, ads, second, _ = (lease.reading for lease in world.leases)
    assert first == ads != second


def test_a_change_is_written_with_its_history(world):
    world.collect()
    world.pages[world.url(1)]["title"] = "Head baker"
    result = world.collect()
    assert (result.changed, result.unchanged) == (1, 2)
    told = world.explain(1)
    assert [(c["before"], c["after"]) for c in told.history if c["field"] == "title"] == [
        (None, "Baker 1"), ("Baker 1", "Head baker"),
    ]  # fmt: skip
    title = next(cell for cell in told.cells if cell["field"] == "title")
    assert "vouched" in title["reason"]
    assert title["evidence"][0]["url"] == world.url(1)


def test_withdrawn_pay_disappears_but_unknown_erases_nothing(world):
    world.pages[world.url(0)] = job(0, salary_min=30, locality="Bern")
    world.collect()
    world.pages[world.url(0)] = job(0, title="Cook", locality={"cell": {"kind": "unknown"}})
    world.collect()
    ad = world.ads()[world.url(0)]
    assert ("salary_min" in ad, ad["locality"], ad["title"]) == (False, "Bern", "Cook")


def test_a_partial_observation_erases_nothing(world):
    world.collect()
    world.pages[world.url(0)] = {"title": "Cook", "language": "en"}
    link = world.broker.start_run([BOARD])
    for _ in range(2):
        (lease,) = world.ask(link).leases
        answers = world.answers(link, lease)
        partial = [
            o if o.answer == "unchanged" else o.revised(status="partial") for o in answers.observations
        ]
        link.submit(answers.model_copy(update={"observations": partial}))
    assert world.ads()[world.url(0)].items() >= {"title": "Cook", "description": "Bake."}.items()


def test_a_closed_ad_keeps_its_cells_and_can_reopen(world):
    world.collect()
    page = world.pages.pop(world.url(2))
    assert world.collect().closed == 1
    assert world.ads()[world.url(2)].items() >= {"title": "Baker 2", "closed": True}.items()
    assert world.explain(2).due_at is None
    world.pages[world.url(2)] = page
    assert world.collect().changed == 1
    assert not world.ads()[world.url(2)]["closed"]


def test_leaving_the_list_closes_nothing_while_the_ad_answers(world):
    world.collect()
    world.unlisted.add(world.url(2))
    assert world.collect().closed == 0


def test_a_cut_short_list_closes_nothing(world):
    world.collect()
    del world.pages[world.url(2)]
    world.complete = False
    result = world.collect()
    assert (result.closed, result.complete, result.error) == (0, False, None)


@pytest.mark.parametrize("code", ["not_found", "rate_limited", "timeout"])
def test_a_source_that_fails_says_why_and_closes_nothing(world, code):
    world.collect()
    world.now += 10 * DAY
    world.pages.clear()
    world.list_failure = TaskFailure(code, "It went wrong.")
    result = world.collect()
    assert (result.error_code, result.error) == (code, "It went wrong.")
    assert not any(ad["closed"] for ad in world.ads().values())


@pytest.mark.parametrize("code", ["forbidden", "challenge", "not_ad"])
def test_one_failing_ad_stays_open_and_spares_the_others(world, code):
    world.collect()
    world.pages[world.url(1)] = TaskFailure(code, "No.")
    result = world.collect()
    assert (result.failed, result.unchanged, result.error_code) == (1, 2, code)
    assert not world.ads()[world.url(1)]["closed"]


def test_a_new_language_supersedes_the_ad_and_the_old_id_still_works(world):
    world.collect()
    old = world.ads()[world.url(0)]["ad_id"]
    world.pages[world.url(0)] = job(0, language="de", title="Bäcker")
    world.collect()
    assert world.count("ads") == 3
    assert world.read(explain, old).ad_id == ids.ad_id(world.url(0), "de") != old


def test_the_next_run_finishes_a_killed_one_at_once(world):
    link = world.broker.start_run([BOARD])
    link.submit(world.answers(link, world.ask(link).leases[0]))
    assert world.ask(link).leases  # and never answered
    assert link.results()[0].unread == 3
    assert world.collect().new == 3


def test_a_run_reads_only_the_sources_that_it_names(world):
    world.collect()
    world.now += 10 * DAY
    world.leases.clear()
    world.pages["https://board.example/other/1"] = job(9)
    assert world.collect("https://board.example/other").new == 1
    assert {lease.source for lease in world.leases} == {"https://board.example/other"}


def test_an_ad_in_two_sources_is_one_ad_and_either_refreshes_it(world):
    world.collect()
    world.pages[world.url(1)]["title"] = "Cook"
    assert world.collect(world.url(1)).changed == 1
    assert world.collect().unchanged == 3
    assert world.count("ads") == 3


def discover_as(world, link, discovery):
    (lease,) = world.ask(link).leases
    answer = DiscoveryResult(task_id=lease.tasks[0].task_id, discovery=discovery)
    link.submit(Submission(lease_id=lease.lease_id, discoveries=[answer]))


def test_a_careers_page_hands_over_to_its_board_on_every_run(world):
    for expected in ("new", "unchanged"):
        link = world.broker.start_run(["https://careers.board.example/jobs"])
        discover_as(world, link, Discovery(complete=True, delegate=Delegate(url=BOARD, adapter_id="board")))
        world.work(link)
        assert getattr(link.results()[0], expected) == 3
        assert world.leases[-1].source == BOARD


def test_urls_outside_an_adapters_scope_are_never_leased(world):
    link = world.broker.start_run([BOARD])
    discover_as(world, link, Discovery(complete=True, urls=[world.url(0), "https://elsewhere.example/1"]))
    world.work(link)
    (result,) = link.results()
    assert (result.found, result.complete, "scope" in result.note) == (1, False, True)


def test_a_mistyped_source_is_refused_by_name(world):
    with pytest.raises(BadInput, match="not a URL"):
        world.collect("board.example/acme")


def test_a_source_that_is_one_ad_closes_with_it(world):
    world.collect(world.url(0))
    del world.pages[world.url(0)]
    world.list_failure = TaskFailure("not_found", "There is no such board.")
    result = world.collect(world.url(0))
    assert (result.closed, result.error) == (1, None)


def test_a_run_is_not_held_up_by_the_budget_that_it_spends_itself(world):
    world.pages = {world.url(number): job(number) for number in range(30)}
    world.configure(host_rates={"board.example": 4})
    assert world.collect(budgets=True).new == 30


def test_an_ad_closes_with_its_board_though_it_was_last_collected_alone(world):
    world.collect()
    world.collect(world.url(1))
    del world.pages[world.url(1)]
    assert world.collect().closed == 1


def test_an_ad_that_one_source_drops_is_kept_fresh_by_another(world):
    (device,) = world.enroll("dev", vouched=True)
    world.collect(world.url(1))
    world.collect()
    page = world.pages[world.url(1)]
    world.pages[world.url(1)] = TaskFailure("closed", "It is not in this list.")
    world.list_of = {BOARD: [world.url(0), world.url(2)]}
    world.collect()
    world.pages[world.url(1)] = page
    world.now += 3 * DAY
    world.work(device)
    assert not world.ads()[world.url(1)]["closed"]


def test_an_ad_that_an_incomplete_list_leaves_out_is_read_when_it_is_due(world):
    world.complete = False
    world.collect()
    del world.pages[world.url(2)]
    world.now += 3 * DAY
    assert world.collect().closed == 1


def test_an_ad_that_has_aged_out_of_its_list_waits_for_a_list_that_says_more(world):
    world.complete = False
    world.collect()
    world.unlisted.add(world.url(2))
    world.pages[world.url(2)] = TaskFailure("unlisted", "The list holds only recent ads.")
    world.now += 3 * DAY
    result = world.collect()
    assert (result.unchanged, result.closed, result.error, world.explain(2).due_at) == (2, 0, None, None)
    del world.pages[world.url(2)]
    world.complete = True
    world.now += 3 * DAY
    world.work(*world.enroll("dev", vouched=True))
    assert world.ads()[world.url(2)]["closed"]


def test_a_rollback_does_not_revive_a_board_that_a_careers_page_has_left(world):
    careers = "https://careers.board.example/jobs"
    for target in (BOARD, None):
        link = world.broker.start_run([careers])
        delegate = target and Delegate(url=target, adapter_id="board")
        discover_as(world, link, Discovery(complete=True, delegate=delegate))
        world.work(link)
    action = world.write(roll_back, Selection(device="local"), "a doubt").action_id
    world.write(undo, action, "no doubt")
    world.leases.clear()
    world.work(*world.enroll("dev", vouched=True))
    assert {task.url for lease in world.leases if lease.task_class == "discover" for task in lease.tasks} == {
        careers
    }


def test_an_adapter_that_only_confirmed_the_pay_can_withdraw_it(world):
    world.pages[world.url(0)] = job(0, salary_min=30)
    world.collect()
    world.broker.specs = {"other": SPEC.model_copy(update={"id": "other"})}
    world.collect()
    world.pages[world.url(0)] = job(0)
    world.collect()
    assert "salary_min" not in world.ads()[world.url(0)]


def test_a_delegate_that_answered_after_it_was_dropped_works_when_it_returns(world):
    careers, (one, two) = "https://careers.board.example/jobs", world.enroll("one", "two", vouched=True)
    to_board = Discovery(complete=True, delegate=Delegate(url=BOARD, adapter_id="board"))
    world.add_board(careers)
    discover_as(world, one, to_board)
    (late,) = world.ask(two).leases
    for discovery in (Discovery(complete=True), to_board):
        world.add_board(careers)
        discover_as(world, one, discovery)
        two.submit(world.answers(two, late))
    world.work(one)
    assert len(world.ads()) == 3


def test_explain_names_each_state_of_a_url(world):
    world.pages |= {world.url(3): TaskFailure("not_ad", "No."), world.url(4): TaskFailure("robots", "No.")}
    world.collect()
    del world.pages[world.url(0)]
    world.collect()
    told = [world.explain(number) for number in (0, 1, 3, 4)]
    assert [each.status for each in told] == ["closed", "open", "not_ad", "unread"]
    assert told[3].error["code"] == "robots"
    world.write(roll_back, Selection(device="local"), "a doubt")
    assert (world.explain(1).status, world.explain(1).cells) == ("unread", [])
    assert world.explain(1).votes[0]["left_out_by"]


def test_a_success_with_no_field_does_not_empty_the_ad(world):
    world.collect()
    link = world.broker.start_run([BOARD])
    link.submit(world.answers(link, world.ask(link).leases[0]))
    answers = world.answers(link, world.ask(link).leases[0])
    bare = answers.observations[0].revised(annotations=[{"kind": "summary"}])
    assert link.submit(answers.model_copy(update={"observations": [bare]}))[0].reason == "empty_answer"
    assert world.titles() == ["Baker 0", "Baker 1", "Baker 2"]
