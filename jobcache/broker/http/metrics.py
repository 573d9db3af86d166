"""Prometheus metrics: this process's requests, and gauges of the store that all brokers share."""

import time
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jobcache.broker.core import Broker
from jobcache.broker.state.transaction import Transaction
from jobcache.store import StoreUnavailable
from jobcache.store.tables import devices, lanes, leases, switches, usage
from jobcache.trust.policy import HOUR

_GAUGES = {
    "store_up": "Whether the store answers.",
    "devices_active": "Devices that asked for work in the last hour.",
    "devices_revoked": "Devices that are revoked.",
    "leases_open": "Leases that have neither ended nor expired.",
    "queue_age_seconds": "How long the oldest work has been due.",
    "switches_off": "Kill switches that are thrown.",
    "request_units": "Estimated request units that the store has spent.",
}


class Metrics:
    """The counters and gauges of one broker process."""

    def __init__(self, broker: Broker) -> None:
        self._broker, self._registry = broker, CollectorRegistry()

        def named[M](kind: type[M], name: str, meaning: str, *labels: str) -> M:
            return kind(f"jobcache_{name}", meaning, labels, registry=self._registry)  # type: ignore[call-arg]

        self.requests = named(Histogram, "request_seconds", "HTTP requests.", "route", "status")
        self.refusals = named(Counter, "refusals", "Refused requests.", "reason")
        self.answers = named(Counter, "answers", "Submitted answers.", "outcome", "reason")
        self.leased = named(Counter, "leased_tasks", "Leased tasks.", "task_class")
        self._gauges = {name: named(Gauge, name, meaning) for name, meaning in _GAUGES.items()}

    def text(self) -> bytes:
        """Measure the store, and write every metric in Prometheus's text format."""
        values = {"store_up": 0.0}
        with suppress(StoreUnavailable):
            values = self._broker.read(_measure)
        for name, value in values.items():
            self._gauges[name].set(value)
        return generate_latest(self._registry)


def _measure(tx: Transaction) -> dict[str, float]:
    count = select(func.count())
    queries = {
        "devices_active": count.where(devices.c.seen_at > tx.now - HOUR, devices.c.revoked_at.is_(None)),
        "devices_revoked": count.where(devices.c.revoked_at.is_not(None)),
        "leases_open": count.where(leases.c.open_in.is_not(None), leases.c.expires_at > tx.now),
        # A lane at the front of the queue has no real time.
        "queue_age_seconds": select(tx.now - func.min(lanes.c.due_at)).where(
            lanes.c.due_at.between(1, tx.now)
        ),
        "switches_off": count.select_from(switches),
        "request_units": select(func.sum(usage.c.request_units)),
    }
    return {"store_up": 1.0} | {name: float(tx.db.scalar(query) or 0) for name, query in queries.items()}


class Counting:
    """Times every request, those that the gate refuses too."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "none")
                self._metrics.requests.labels(route, message["status"]).observe(time.perf_counter() - started)
                if reason := scope.get("state", {}).get("refusal"):
                    self._metrics.refusals.labels(reason).inc()
            await send(message)

        await self._app(scope, receive, counted)
