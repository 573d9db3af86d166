"""`jobcache serve`, as an operator starts it."""

import socket
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from click.testing import CliRunner
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from jobcache.broker.admin.service import LocalAdmin
from jobcache.cli import main
from jobcache.common.client import own_tls
from jobcache.contract import Refused
from jobcache.device.enrolled.home import DeviceHome
from tests.fleet.serving import is_healthy, jobcache, until
from tests.support import free_port


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--host 0.0.0.0", "secrets need TLS"),
        ("--behind-proxy 127.0.0.1", "--public-url"),
        ("--public-url http://broker.test", "plain HTTP"),
        ("--bucket pages --bucket-endpoint http://s3.test", "plain HTTP"),
        ("--bucket-endpoint https://s3.test", "needs --bucket"),
    ],
)
def test_an_unsafe_or_useless_setup_is_refused_before_it_listens(options, cause, monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listens"))
    result = CliRunner().invoke(main, ["serve", "--store", str(tmp_path / "jobs.db"), *options.split()])
    assert result.exit_code and cause in result.output
    assert not list(tmp_path.iterdir())


def certificate_and_key():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=broker"), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + private


def test_a_device_trusts_a_private_authority_only_when_told_to(world, store, tmp_path, monkeypatch, request):
    pem, port, home = tmp_path / "broker.pem", free_port(), DeviceHome(tmp_path / "device")
    pem.write_bytes(certificate_and_key())
    url = f"https://127.0.0.1:{port}"
    world.now = datetime.now(UTC).timestamp()
    manifest = LocalAdmin(world.broker).invite(url).manifest
    request.addfinalizer(own_tls.cache_clear)
    with jobcache("serve", "--store", store.path, "--port", port, "--tls-cert", pem) as broker:
        try:
            until(lambda: is_healthy(url, verify=False), "the broker")
            with pytest.raises(Refused, match="CERTIFICATE_VERIFY_FAILED"):
                home.enroll(manifest)
            monkeypatch.setenv("SSL_CERT_FILE", str(pem))
            own_tls.cache_clear()
            assert home.enroll(manifest).broker_url == url
        finally:
            broker.kill()
