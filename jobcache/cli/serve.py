"""jobcache serve: the broker over HTTP."""

import gc
import logging
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jobcache.cli import store_option

if TYPE_CHECKING:
    from jobcache.broker import Broker

MAINTAIN_SECONDS = 3600
_PEM = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("serve")
@store_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8400, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--public-url", envvar="JOBCACHE_PUBLIC_URL", help="Where devices reach the broker, if not here."
)
@click.option("--tls-cert", type=_PEM, help="Serve HTTPS with this certificate chain.")
@click.option("--tls-key", type=_PEM, help="The certificate's private key.")
@click.option(
    "--behind-proxy", metavar="ADDRESS", help="A proxy at this address does TLS, and names each caller."
)
@click.option("--bucket", envvar="JOBCACHE_BUCKET", help="Keep raw pages in this S3 bucket.")
@click.option("--bucket-endpoint", envvar="JOBCACHE_BUCKET_ENDPOINT", help="The S3 server's URL, if not AWS.")
def command(
    store: str,
    host: str,
    port: int,
    public_url: str | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    behind_proxy: str | None,
    bucket: str | None,
    bucket_endpoint: str | None,
) -> None:
    """Serve a store's broker to devices, gateways and the operator."""
    import socket
    import ssl

    import uvicorn

    from jobcache.api.gateways import AdFinder
    from jobcache.broker import Broker
    from jobcache.broker.http.app import create_app
    from jobcache.broker.http.gateway import gateway_router
    from jobcache.common.client import is_loopback, require_tls
    from jobcache.kit import registry
    from jobcache.store import Store
    from jobcache.store.bucket import Bucket

    if not (is_loopback(host) or tls_cert or behind_proxy):
        raise click.UsageError(
            "Off loopback, secrets need TLS: give --tls-cert and --tls-key, or --behind-proxy."
        )
    if tls_key and not tls_cert:
        raise click.UsageError("--tls-key needs --tls-cert.")
    if bucket_endpoint and not bucket:
        raise click.UsageError("--bucket-endpoint needs --bucket.")
    if (behind_proxy or host in ("0.0.0.0", "::", "")) and not public_url:
        raise click.UsageError("Give --public-url: it goes into each device's manifest.")
    for url in filter(None, (public_url, bucket_endpoint)):
        require_tls(url)
    evidence = Bucket(bucket, bucket_endpoint) if bucket else None
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family, backlog=2048) as listener, Store(store) as opened:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        name = f"[{host}]" if ":" in host else host
        here = f"{'https' if tls_cert else 'http'}://{name}:{listener.getsockname()[1]}"
        broker = Broker(opened, registry.specs())
        config = uvicorn.Config(
            create_app(broker, public_url or here, evidence, routers=[gateway_router(AdFinder(opened))]),
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
            forwarded_allow_ips=behind_proxy or "127.0.0.1",
            log_level="warning",
            timeout_keep_alive=30,
            timeout_graceful_shutdown=10,
            ws="none",
        )
        try:
            config.load()
        except ssl.SSLError:
            raise click.ClickException(
                "--tls-cert and --tls-key must be a PEM certificate and its key."
            ) from None
        # A submission is some 100,000 objects that die together. Looking for cycles in them is wasted.
        gc.freeze()
        gc.set_threshold(200_000)
        stopped = threading.Event()
        threading.Thread(target=_maintain_hourly, args=(broker, stopped), daemon=True).start()
        click.echo(f"Serving {opened.name} at {here}")
        try:
            uvicorn.Server(config).run([listener])
        except KeyboardInterrupt:
            click.echo("Stopped.")
        finally:
            stopped.set()


def _maintain_hourly(broker: Broker, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            broker.maintain(if_due=True)
        except Exception:
            logging.getLogger(__name__).exception("Retention failed, and will be tried again in an hour.")
        stopped.wait(MAINTAIN_SECONDS)
