"""The rules against hidden changes and shared faults, as a broker applies them."""

import asyncio
from types import SimpleNamespace

import pytest

from jobcache import trust
from jobcache.broker.http.access import network_of
from jobcache.broker.state.repository import TrustRepository
from jobcache.contract import LeaseRequest, Submission
from jobcache.store import Store
from tests.broker.world import DAY, HOUR, SPEC, World, observation

OBSERVE = {"allowed_task_classes": ["observe"]}


def prove(world, *names):
    def give_records(tx):
        repository = TrustRepository(tx)
        repository.load_devices(names)
        for name in names:
            device = repository.ledger.devices[name]
            device.overall, device.streak, device.noticed = trust.Scores(-6, -6, -6), 40, 40
            device.scopes["observe board 1 python"] = trust.Scores(-6, -6, -6)
            repository.rows[name].seen_at = tx.now
        repository.save()

    world.write(give_records)


def standing(world, name):
    return world.read(lambda tx: TrustRepository(tx).caller(name))


def answer(world, link, lease, cells=None, etag=None):
    """Answer every task of a lease in one way, or honestly."""
    if cells is None:
        return link.submit(world.answers(link, lease))
    named = {"lease_id": lease.lease_id, "device_id": link.device_id}
    seen = [observation(task.url, cells, etag, task_id=task.task_id, **named) for task in lease.tasks]
    return link.submit(Submission(lease_id=lease.lease_id, observations=seen))


def due_fleet(world):
    """Five proven devices, at the moment when a board's ads fall due."""
    world.collect()
    world.set_policy(bare_rate=0.0, test_rate=0.0)
    links = world.enroll(*"abcde")
    world.now = max(world.explain(number).due_at for number in range(3)) + 1
    prove(world, *"abcde")
    return links


def test_a_refresh_goes_to_a_newcomer_only_if_no_proven_device_takes_it(world):
    due_fleet(world)
    (newcomer,) = world.enroll("newcomer")
    assert not world.ask(newcomer, **OBSERVE).leases
    world.now += HOUR / 5
    assert world.ask(newcomer, **OBSERVE).leases


def test_a_device_that_never_looks_is_caught_by_a_check_and_its_work_is_read_again(world):
    shirker, *honest = due_fleet(world)
    world.pages[world.url(1)]["title"] = "Hidden"
    (lease,) = world.ask(shirker, max_tasks=2, **OBSERVE).leases
    checked = next(url for url in world.pages if url not in [task.url for task in lease.tasks])
    world.pages[checked]["title"], world.pages[lease.tasks[0].url]["title"] = "Checked", "Hidden"
    answer(world, shirker, lease, "unchanged")
    answer(world, honest[0], world.ask(honest[0], **OBSERVE).leases[0])
    (check,) = world.ask(shirker, **OBSERVE).leases
    assert [(task.url, bool(task.validators)) for task in check.tasks] == [(checked, True)]
    answer(world, shirker, check, "unchanged")
    assert "Hidden" not in world.titles()
    world.work(*honest)
    assert {"Checked", "Hidden"} <= set(world.titles())
    assert standing(world, "a").noticed < 0


@pytest.mark.parametrize(("unreported", "size"), [(0.0, 1), (9.0, 3)])
def test_a_check_holds_the_whole_board_if_its_device_finds_too_few_changes(store_url, unreported, size):
    def note_shortfall(tx):
        repository = TrustRepository(tx)
        repository.caller("b").unreported = unreported
        repository.save()

    with Store(store_url) as store:
        world = World(store, specs=[SPEC.model_copy(update={"list_carries_ads": True})])
        first, verifier, *_ = due_fleet(world)
        world.pages[world.url(1)]["title"] = "Cook"
        answer(world, first, world.ask(first, **OBSERVE).leases[0])
        world.write(note_shortfall)
        (check,) = world.ask(verifier, **OBSERVE).leases
        assert len(check.tasks) == size
        assert {receipt.outcome for receipt in answer(world, verifier, check)} == {"accepted"}
        assert "Cook" in world.titles()
        assert standing(world, "b").unreported < 0.01


def test_a_check_is_not_sent_an_etag_that_stayed_the_same_as_its_page_changed(world):
    first, second, *_ = due_fleet(world)
    (lease,) = world.ask(first, max_tasks=1, **OBSERVE).leases
    (task,) = lease.tasks
    answer(world, first, lease, world.pages[task.url] | {"title": "Cook"}, task.validators.etag)
    sent = {each.url: bool(each.validators) for each in world.ask(second, **OBSERVE).leases[0].tasks}
    assert sent == {url: url != task.url for url in world.pages}


def test_a_device_with_a_shared_fault_is_told_why_it_gets_no_work_until_the_pause_ends(world):
    faulty, *_ = due_fleet(world)

    def note_fault(tx):
        repository = TrustRepository(tx)
        repository.load_families(["board"])
        repository.ledger.families["board"].faults["a"] = trust.Fault("a", tx.now, tx.now + DAY, True)
        repository.save()

    world.write(note_fault)
    offer = world.ask(faulty)
    assert not offer.leases
    assert "has misread board" in offer.notices[0]
    world.now += DAY
    assert world.ask(faulty).leases


def test_a_check_waits_for_another_network(world):
    world.add_board()
    links = dict(zip("abc", world.enroll(*"abc"), strict=True))

    def ask(name, network, **request):
        return world.broker.lease(
            name, LeaseRequest(**{"versions": {"board": "1"}} | request), network=network
        ).leases

    ask("c", "far", versions={})
    answer(world, links["a"], ask("a", "near")[0])
    assert not ask("b", "near")
    assert ask("c", "far")


def test_neighbouring_addresses_share_a_network():
    def tag(host):
        return asyncio.run(network_of(SimpleNamespace(client=SimpleNamespace(host=host))))

    assert tag("192.0.2.1") == tag("192.0.2.200") == tag("::ffff:192.0.2.9") != tag("198.51.100.1")
    assert tag("2001:db8:1:2::1") == tag("2001:db8:1:3::9") != tag("2001:db8:2::1")
    assert tag("unknown") == ""
