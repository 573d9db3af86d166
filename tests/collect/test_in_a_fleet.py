"""Fingerprints and sudden falls among strangers, on a virtual clock."""

import pytest

from jobcache.contract import DiscoveryResult, json_hash
from jobcache.store import Store
from tests.broker.world import DAY, HOUR, SPEC, World


class Board(World):
    """Its list gives each ad a fingerprint. The devices in `frozen` list what they listed the first time."""

    def __init__(self, store, ads):
        super().__init__(store, ads, [SPEC.model_copy(update={"list_carries_ads": True})])
        self.frozen, self.salt = {}, lambda: ""
        self.devices = self.enroll("a", "b", "c", "d")
        self.add_board()

    def answers(self, link, lease, lie=None):
        submission = super().answers(link, lease, lie)
        if lease.task_class == "discover" and link.device_id in self.frozen:
            return submission.model_copy(update={"discoveries": [self.frozen[link.device_id]]})
        return submission

    def _list(self, task):
        found = super()._list(task).discovery
        prints = [json_hash([self.pages[url], self.salt()])[:16] for url in found.urls]
        self.last = DiscoveryResult(
            task_id=task.task_id, discovery=found.model_copy(update={"fingerprints": prints})
        )
        return self.last

    def pass_days(self, days):
        """Returns how many ads were leased."""
        self.leases.clear()
        for _ in range(days * 4):
            self.now += 6 * HOUR
            for _ in range(3):
                self.broker.random.shuffle(self.devices)
                self.work(*self.devices)
                self.now += HOUR / 4
        return len(
            {task.url for lease in self.leases if lease.task_class == "observe" for task in lease.tasks}
        )


@pytest.fixture
def board(store_url):
    with Store(store_url) as store:
        board = Board(store, ads=20)
        board.pass_days(3)
        yield board


def test_unchanged_ads_stay_fresh_without_leases_and_an_edit_gets_through_a_lazy_lister(board):
    assert board.pass_days(1) < 15
    assert min(board.explain(number).seen_at for number in range(20)) > board.now - 2 * DAY
    board.frozen["a"] = board.last
    board.pages[board.url(3)]["title"] = "Cook"
    board.pass_days(3)
    assert "Cook" in board.titles()


def test_a_list_whose_fingerprints_never_agree_is_still_admitted(board):
    board.salt = board.broker.random.random
    board.pages[board.url(20)] = board.pages[board.url(0)] | {"title": "Cook"}
    board.pass_days(3)
    assert "Cook" in board.titles()


def test_a_board_that_is_empty_for_a_moment_loses_no_ad(board):
    pages, board.pages = board.pages, {}
    board.now += 8 * DAY
    board.work(*board.enroll("own", vouched=True))
    assert not any(ad["closed"] for ad in board.ads().values())
    board.pages = pages
    board.pass_days(1)
    assert not any(ad["closed"] for ad in board.ads().values())
    board.pages = {}
    board.pass_days(3)
    assert all(ad["closed"] for ad in board.ads().values())


def test_a_collect_reads_again_what_only_strangers_have_read(board):
    board.leases.clear()
    assert board.collect().unchanged == 20
    assert sum(len(lease.tasks) for lease in board.leases) == 1 + 20
