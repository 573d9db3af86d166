"""Pages fetched on loopback and stored, per CPU-second, against Scrapy with extruct and trafilatura.

    python -m benchmarks.crawl [--quick] [--pages N] [--folder PAGES]

Each crawler runs in a process of its own, and follows the same sitemap of a server in a third. Its CPU is
counted from the first request to the last commit in SQLite, and then again with start-up and imports.
A first page or two, which load the word lists, count as start-up. jobcache also annotates and groups the ads.
"""

import argparse
import json
import multiprocessing
import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.inputs.made_up_pages import made_up_page, saved_pages

type Crawl = tuple[int, float, float]  # ads stored, CPU seconds crawling, CPU seconds in all


def serve(pages: list[bytes]) -> ThreadingHTTPServer:
    class Site(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            kind, body = "text/plain", b"User-agent: *\nAllow: /\n"
            if self.path == "/sitemap.xml":
                urls = (
                    f"<url><loc>http://{self.headers['Host']}/jobs/{n}</loc></url>" for n in range(len(pages))
                )
                kind, body = "application/xml", f"<urlset>{''.join(urls)}</urlset>".encode()
            elif self.path.startswith("/jobs/"):
                kind, body = "text/html; charset=utf-8", pages[int(self.path.removeprefix("/jobs/"))]
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def with_jobcache(sitemap: str, store: Path) -> Crawl:
    os.environ |= {"JOBCACHE_ALLOW_LOCAL": "127.0.0.1", "JOBCACHE_CORES": "1"}  # one process, as for Scrapy
    import jobcache

    with jobcache.open(store) as cache:
        cache.admin.configure(host_rates={"127.0.0.1": 1e9})  # no waits, as for Scrapy
        with jobcache.open(store.with_name("first.db")) as first:
            first.collect([sitemap.replace("sitemap.xml", f"jobs/{number}") for number in (0, 1)])
        start = time.process_time()
        cache.collect([sitemap], progress=False)
        end = time.process_time()
        return len(cache.ads(["title"])), end - start, end


def with_scrapy(sitemap: str, store: Path) -> Crawl:
    from scrapy.crawler import CrawlerProcess
    from scrapy.spiders import SitemapSpider

    from benchmarks.pages import read_with_peers

    with closing(sqlite3.connect(store)) as database:
        database.execute("create table ads (url text primary key, ad text)")

        class Ads(SitemapSpider):
            name = "ads"
            sitemap_urls = (sitemap,)

            def parse(self, response: Any) -> Iterator[dict[str, Any]]:
                ad = read_with_peers(response.body, response.url)
                database.execute("insert into ads values (?, ?)", (response.url, json.dumps(ad)))
                yield ad

        settings = {
            "ROBOTSTXT_OBEY": True,
            "LOG_LEVEL": "ERROR",
            "COOKIES_ENABLED": False,
            "HTTPPROXY_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "DOWNLOAD_DELAY": 0,
        }
        process = CrawlerProcess(settings)
        read_with_peers(made_up_page(1))
        start = time.process_time()
        process.crawl(Ads)
        process.start()
        database.commit()
        end = time.process_time()
        return database.execute("select count(*) from ads").fetchone()[0], end - start, end


def in_own_process(crawl: Callable[[str, Path], Crawl], sitemap: str) -> Crawl:
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn) as pool:
        return pool.submit(crawl, sitemap, Path(folder) / "ads.db").result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--pages", type=int, default=1_000)
    parser.add_argument("--folder", type=Path, help="saved pages to serve in turn, instead of made-up ones")
    options = parser.parse_args()
    count = 40 if options.quick else options.pages
    saved = saved_pages(options.folder) if options.folder else []
    pages = [saved[n % len(saved)] if saved else made_up_page(n) for n in range(count)]
    with serve(pages) as server:
        sitemap = f"http://127.0.0.1:{server.server_port}/sitemap.xml"
        print(f"{f'{count:,} pages':<36}{'stored':>8}{'pages/CPU-s':>13}{'with start-up':>15}")
        rates = []
        for name, crawl in (
            ("jobcache collect", with_jobcache),
            ("Scrapy, extruct and trafilatura", with_scrapy),
        ):
            stored, crawling, in_all = in_own_process(crawl, sitemap)
            if not saved and stored != count:
                raise SystemExit(f"{name} stored only {stored} of {count} ads.")
            rates.append(count / crawling)
            print(f"{name:<36}{stored:>8,}{count / crawling:>13.1f}{count / in_all:>15.1f}")
        server.shutdown()
    print(f"{rates[0] / rates[1]:.1f}× the peer")


if __name__ == "__main__":
    main()
