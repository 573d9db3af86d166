"""A web site on loopback, and a small adapter that reads it."""

import json
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from jobcache.contract import Discovery, TaskFailure
from jobcache.kit.base.adapter import BaseAdapter
from jobcache.kit.base.parsed import ParsedAd


class Site:
    """`pages` maps a path to a body, to (status, headers, body), or to a function of the request handler."""

    def __init__(self):
        self.pages = {}
        self.requests = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                self.rfile.read(int(self.headers.get("content-length", 0)))
                site.requests.append((self.path, self.headers))
                page = site.pages.get(self.path, (404, {}, b""))
                with suppress(OSError):
                    if page := page(self) if callable(page) else page:
                        self.answer(*(page if isinstance(page, tuple) else (200, {}, page)))

            do_POST = do_PUT = do_GET

            def answer(self, status, headers, body):
                body = body.encode() if isinstance(body, str) else body
                self.send_response(status)
                for name, value in {"content-length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # clients hang up on purpose
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    def secure(self, path):
        """Serve TLS from now on, with a self-signed certificate that is saved at `path`. Returns the URL."""
        key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Own")
        now, day = datetime.now(UTC), timedelta(days=1)
        certificate = (
            x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
            .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
            .sign(key, hashes.SHA256())
        )
        pem, unlocked = serialization.Encoding.PEM, serialization.NoEncryption()
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unlocked)
        path.write_bytes(certificate.public_bytes(pem) + private)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        return f"https://{self.host}"

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def job_page(title, description="You will keep our bakery's ovens and ledgers in good order, every day."):
    ad = {
        "@context": "https://schema.org",
        "@type": "JobPosting",
        "title": title,
        "description": f"<p>{description}</p>",
        "datePosted": "2026-12-01",
        "hiringOrganization": {"@type": "Organization", "name": "Crumb & Sons"},
    }
    page = (
        f'<html lang="en"><title>{title}</title><script type="application/ld+json">{json.dumps(ad)}</script>'
    )
    return (
        200,
        {"content-type": "text/html; charset=utf-8"},
        f"{page}<body><h1>{title}</h1><p>{description}</p>",
    )


class Board(BaseAdapter):
    """Reads `/list`, a JSON object of titles by ad number."""

    id = "board"
    patterns = (r"https://\w+\.test",)

    def titles(self, url, env):
        address = "/".join([*url.split("/")[:3], "list"])
        return env.once(address, lambda: json.loads(env.fetch(address).body))

    def discover(self, source, env):
        return Discovery(urls=[f"{source}/{number}" for number in self.titles(source, env)], complete=True)

    def parse(self, url, env):
        title = self.titles(url, env).get(url.rsplit("/", 1)[1])
        if title is None:
            raise TaskFailure("closed", "It is no longer listed.")
        return titled(title)


def titled(title):
    ad = ParsedAd()
    ad.set("title", title)
    ad.set("language", "en")
    return ad
