import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import select

from jobcache.broker.access import enrollment as module
from jobcache.broker.access.credentials import Credentials
from jobcache.broker.access.enrollment import Enrollment
from jobcache.contract import BadInput, Refused
from jobcache.contract.enrollment import SignedManifest, public_key_of, sign
from jobcache.store import Store
from jobcache.store.tables.base import metadata
from tests.broker.world import World

URL = "https://broker.test"


@pytest.fixture
def world(store_url):
    with Store(store_url) as store:
        yield World(store)


@pytest.fixture
def desk(world):
    return Enrollment(world.broker)


def reason(call, *args, **kwargs):
    with pytest.raises(Refused) as refusal:
        call(*args, **kwargs)
    return refusal.value.reason


def test_a_token_buys_one_secret_and_neither_is_stored(world, desk):
    invitation = desk.invite(URL)
    credential = desk.enroll(invitation.manifest)
    assert Credentials(world.broker.store).authenticate(credential.secret) == (invitation.device_id, "device")
    assert reason(desk.enroll, invitation.manifest) == "token_used"
    with world.broker.store.read() as db:
        everything = repr([db.execute(select(table)).all() for table in metadata.sorted_tables])
    assert credential.id in everything
    assert credential.secret not in everything
    assert invitation.manifest.manifest.token not in everything


def test_an_invitation_expires(world, desk):
    invitation = desk.invite(URL, minutes=5)
    world.now += 301
    assert reason(desk.enroll, invitation.manifest) == "token_expired"
    assert [each.state for each in desk.issued("operator")] == ["expired"]


def test_an_altered_manifest_is_refused_even_when_signed_anew(desk):
    signed = desk.invite(URL).manifest
    altered = signed.manifest.model_copy(update={"broker_url": "https://other.test"})
    assert reason(signed.model_copy(update={"manifest": altered}).verified) == "bad_signature"
    key = Ed25519PrivateKey.generate()
    forged = SignedManifest(manifest=altered, public_key=public_key_of(key), signature=sign(altered, key))
    assert reason(forged.verified, signed.public_key) == reason(desk.enroll, forged) == "bad_signature"


def test_a_gateway_controls_only_its_own_devices_and_cohorts(world, desk):
    first = desk.invite(URL, issuer="ours")
    second = desk.invite(URL, first.cohort, issuer="ours")
    secret = desk.enroll(first.manifest).secret
    assert reason(desk.invite, URL, first.cohort, issuer="theirs") == "unknown_cohort"
    assert reason(desk.revoke, first.device_id, "theirs") == "unknown_device"
    assert [each.state for each in desk.issued("ours")] == ["active", "invited"]
    assert desk.issued("theirs") == []
    for invitation in (first, second):
        desk.revoke(invitation.device_id, "ours")
    assert reason(Credentials(world.broker.store).authenticate, secret) == "revoked"
    assert reason(desk.enroll, second.manifest) == "bad_token"


def test_new_cohorts_are_scarce(world, desk, monkeypatch):
    monkeypatch.setattr(module, "COHORTS_PER_DAY", 2)
    cohorts = [desk.invite(URL, issuer="gateway").cohort for _ in range(2)]
    assert reason(desk.invite, URL, issuer="gateway") == "too_many_invitations"
    assert desk.invite(URL, cohorts[0], issuer="gateway").cohort == cohorts[0]
    world.now += 86_400
    assert desk.invite(URL, issuer="gateway").cohort not in cohorts


def test_no_manifest_names_a_plain_http_broker(desk):
    with pytest.raises(BadInput, match="https://"):
        desk.invite("http://broker.test")
