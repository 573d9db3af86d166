"""One device of the fault test: the real one, but impatient, and noting what was acknowledged."""

import json
import os

from jobcache.common.client import BrokerClient
from jobcache.device.enrolled import link
from jobcache.device.enrolled.home import DeviceHome
from jobcache.device.scrape import scrape_url
from jobcache.kit import registry
from tests.device.sites import job_page

scrape_url("https://jobs.test/1", html=job_page("Baker")[2])  # likewise the page reader's tables


def work(folder, lie, allow_local):
    os.environ["JOBCACHE_ALLOW_LOCAL"] = allow_local
    os.nice = lambda steps: 0  # a busy test machine would starve it
    link.MAX_BACKOFF_SECONDS = 1.0
    _listen_in(folder / "acknowledged.jsonl")
    if lie:
        _lie(registry.adapters()["sitemap"], lie)
    DeviceHome(folder).run()


def _listen_in(log):
    call = BrokerClient.call

    def overheard(client, method, path, body=None):
        answer = call(client, method, path, body)
        if path == "/v1/leases" and not answer["leases"]:
            answer["retry_after_seconds"] = 1.0
        if path == "/v1/submissions":
            taken = {receipt["task_id"] for receipt in answer if receipt["outcome"] != "refused"}
            with log.open("ab", buffering=0) as file:
                for seen in json.loads(body)["observations"]:
                    if seen["task_id"] in taken:
                        line = json.dumps([seen["lease_id"], seen["task_id"], seen["observation_hash"]])
                        file.write(f"{line}\n".encode())
        return answer

    BrokerClient.call = overheard


def _lie(adapter, title):
    observe = adapter.observe

    def falsely(url, env, options=None):
        seen = observe(url, env, options)
        false = {"title": {"cell": {"kind": "value", "value": title}}}
        return seen.revised(fields=seen.fields | false) if seen.answer == "ad" else seen

    adapter.observe = falsely
