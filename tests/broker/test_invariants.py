"""Whatever a fleet has been through, honest devices bring the ads back in line with the pages."""

from contextlib import suppress
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from jobcache.broker import Selection
from jobcache.broker.admin.undo import undo
from jobcache.broker.voting.rollback import roll_back
from jobcache.contract import Refused, TaskFailure
from jobcache.store import Store
from tests.broker.world import BOARD, DAY, HOUR, World, job

FLEET = ("ann", "bob", "cyd")
LIES = {
    "title": lambda page: page | {"title": "Get rich"},
    "pay": lambda page: page | {"salary_min": 1_000_000},
    "language": lambda page: page | {"language": "fr"},
    "closed": lambda page: TaskFailure("closed", "It is gone."),
}
EDITS = ({}, {"title": "Cook"}, {"description": "Knead."}, {"salary_min": 30_000}, {"language": "de"})
COMPARED = ("title", "description", "salary_min", "language")
LONGEST_WAIT = 9 * DAY  # a closed ad that is still listed is read once in four freshness windows

numbers, names = st.integers(0, 3), st.sampled_from(FLEET)


class Fleet(RuleBasedStateMachine):
    def __init__(self, empty_store):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.store = Store(copyfile(empty_store, Path(self.folder.name, "jobs.db")))
        self.world = World(self.store)
        self.links = dict(zip(FLEET, self.world.enroll(*FLEET), strict=True))
        self.held, self.rollbacks = [], []
        self.world.add_board()
        self.world.work(*self.links.values())

    @rule(number=numbers, edit=st.sampled_from(EDITS))
    def a_page_appears_or_changes(self, number, edit):
        self.world.pages[self.world.url(number)] = job(number, **edit)

    @rule(number=numbers)
    def a_page_leaves_the_board(self, number):
        self.world.pages.pop(self.world.url(number), None)

    @rule(number=numbers, code=st.sampled_from(["closed", "timeout", "rate_limited"]))
    def a_listed_page_fails(self, number, code):
        self.world.pages[self.world.url(number)] = TaskFailure(code, "Not now.")

    @rule(down=st.booleans(), complete=st.booleans())
    def the_list_falters(self, down, complete):
        self.world.list_failure = TaskFailure("timeout", "Not now.") if down else None
        self.world.complete = complete

    @rule(seconds=st.sampled_from([60, HOUR, 2 * DAY, 40 * DAY]))
    def time_passes(self, seconds):
        self.world.now += seconds

    @rule(name=names, lie=st.sampled_from([None, *LIES]))
    def a_device_leases(self, name, lie):
        """It reads the pages now, and may submit much later, or never."""
        link = self.links[name]
        with suppress(Refused):  # it was revoked
            for lease in self.world.ask(link, max_concurrency=2).leases:
                self.held.append((link, self.world.answers(link, lease, LIES.get(lie))))

    @precondition(lambda self: self.held)
    @rule()
    def a_device_submits_twice(self):
        link, submission = self.held.pop()
        with suppress(Refused):
            link.submit(submission)
            before = self.world.ads(), self.world.count("votes")
            assert "accepted" not in {receipt.outcome for receipt in link.submit(submission)}
            assert (self.world.ads(), self.world.count("votes")) == before

    @rule(order=st.permutations(FLEET), liars=st.sets(names, max_size=2), lie=st.sampled_from([*LIES]))
    def the_fleet_works_two_days_later(self, order, liars, lie):
        self.world.now += 2 * DAY
        with suppress(Refused):
            self.world.work(*map(self.links.get, order), lies=dict.fromkeys(liars, LIES[lie]))

    @rule(others=st.sets(numbers, max_size=1), board=st.booleans())
    def someone_collects_the_board_or_an_ad(self, others, board):
        self.world.collect(*[BOARD] * board, *map(self.world.url, others))

    @rule(leases=st.integers(0, 2))
    def a_collect_is_killed(self, leases):
        link = self.world.broker.start_run([BOARD], budgets=False)
        for _ in range(leases):
            for lease in self.world.ask(link, max_tasks=1).leases:
                link.submit(self.world.answers(link, lease))
        self.world.ask(link)

    @rule(name=names)
    def the_operator_rolls_back(self, name):
        self.rollbacks.append(self.world.write(roll_back, Selection(device=name), "a doubt").action_id)

    @precondition(lambda self: self.rollbacks)
    @rule()
    def the_operator_undoes_a_rollback(self):
        self.world.write(undo, self.rollbacks.pop(0), "no doubt")

    @rule()
    def tidying_changes_no_ad(self):
        before = self.world.ads()
        self.world.broker.maintain()
        assert self.world.ads() == before

    def teardown(self):
        with self.folder, self.store:
            self._recover()
            self._check_ads()
            self._check_queue()

    def _recover(self):
        world = self.world
        world.list_failure, world.complete = None, True
        for url, page in world.pages.items():
            if isinstance(page, TaskFailure) and page.error.code != "closed":
                world.pages[url] = job(9)
        honest = world.enroll("dee", "eve", "fay", "gus")
        for _ in range(2):
            world.now += LONGEST_WAIT
            world.work(*honest)

    def _check_ads(self):
        pages = {url: page for url, page in self.world.pages.items() if isinstance(page, dict)}
        open_ads = {url: ad for url, ad in self.world.ads().items() if not ad["closed"]}
        assert compared(open_ads) == compared(pages)

    def _check_queue(self):
        """No task is overdue or forgotten, and none is due before its lane, where nobody would look."""
        lanes = {lane["lane_id"]: lane for lane in self.world.rows("lanes")}
        for task in self.world.rows("tasks"):
            lane = lanes[task["lane_id"]]
            if lane["source_id"] and (task["listed"] or task["due_at"] is not None):
                assert self.world.now - HOUR < task["due_at"] < self.world.now + LONGEST_WAIT
                assert lane["due_at"] <= task["due_at"]
                assert task["voters"] is None


def compared(ads):
    return {url: [cells.get(name) for name in COMPARED] for url, cells in ads.items()}


def test_honest_devices_mend_any_history(tmp_path):
    Store(tmp_path / "empty.db").close()
    run_state_machine_as_test(
        lambda: Fleet(tmp_path / "empty.db"), settings=settings(max_examples=12, stateful_step_count=20)
    )
