"""The two gateways that a workspace can be handed: to a store of one's own, and to a broker over HTTP."""

import threading
import time
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import httpx
from pydantic import TypeAdapter

from jobcache.broker.access.gateway import GatewayService, run_on_suggestions
from jobcache.broker.core import Broker
from jobcache.common.client import PASSING, BrokerClient
from jobcache.contract import Model, Observation, Refused, TaskError
from jobcache.contract.gateway import Query, SharedSide, Unavailable, signature_of
from jobcache.device.scrape import scrape_url
from jobcache.kit.salary import parse_salary
from jobcache.store import Store, StoreUnavailable

if TYPE_CHECKING:
    import polars as pl

    from jobcache.query.search import SearchIndex
    from jobcache.query.snapshot import Snapshots

LOCAL_GATEWAY = "local"
# A large store takes seconds to read again, and a fleet changes it all the time.
LARGE_STORE = 5_000
STALE_SECONDS = 120


class AdFinder:
    """RADAR's search on the shared side. It matches words and runs no model."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: tuple[float, pl.DataFrame] | None = None

    @cached_property
    def _snapshots(self) -> Snapshots:
        from jobcache.query.snapshot import Snapshots  # only now: a broker may never be asked to search

        return Snapshots(self._store)

    @cached_property
    def _index(self) -> SearchIndex:
        from jobcache.query.search import SearchIndex

        return SearchIndex(self._store)

    def __call__(self, query: Query) -> list[str]:
        ads, filters = self._ads(), query.model_dump(include={"country_code", "remote"}, exclude_none=True)
        if not query.like:
            found = self._index.search(ads, query.text, query.limit, semantic=False, **filters)
        elif examples := ads["ad_id"].filter(ads["ad_id"].is_in(query.like)).to_list():
            found = self._index.recommend(ads, examples, query.limit, **filters)
        else:
            return []
        return found["ad_id"].to_list()

    def _ads(self) -> pl.DataFrame:
        kept = self._kept
        if not kept or kept[1].height < LARGE_STORE or time.monotonic() - kept[0] > STALE_SECONDS:
            self._kept = kept = time.monotonic(), self._snapshots.keyed()
        return kept[1]


class _Gateway:
    def __init__(self, transport: httpx.BaseTransport | None) -> None:
        self._transport = transport
        self.shared = cast(SharedSide, _Calls(self._call))

    def scrape(self, url: str) -> Observation | TaskError:
        scrape = scrape_url(url, transport=self._transport)
        result = scrape.observation or scrape.error
        assert result
        return result

    def read_pay(self, text: str) -> dict[str, Any]:
        salary = parse_salary(text)
        return salary.fields() if salary else {}

    def _call(self, name: str, message: Model) -> Any:
        raise NotImplementedError


class _Calls:
    """A SharedSide whose every method goes through one function."""

    def __init__(self, call: Callable[[str, Model], Any]) -> None:
        self._call = call

    def __getattr__(self, name: str) -> Callable[[Model], Any]:
        getattr(SharedSide, name)
        return partial(self._call, name)


class LocalGateway(_Gateway):
    """The broker is opened on first use, so that a workspace also starts while its store is down."""

    broker_url = None

    def __init__(
        self, open_broker: Callable[[], Broker], transport: httpx.BaseTransport | None = None
    ) -> None:
        super().__init__(transport)
        self.broker = cache(open_broker)
        self._observing = threading.Lock()

    def settle(self) -> bool:
        from jobcache.device.loop import Device

        try:
            with self._observing:
                if link := run_on_suggestions(self.broker(), budgets=self._transport is None):
                    Device(link, transport=self._transport).run(until_idle=True)
                return link is not None
        except StoreUnavailable as error:
            raise Unavailable(str(error)) from error

    @cached_property
    def _find_ads(self) -> AdFinder:
        return AdFinder(self.broker().store)

    def _call(self, name: str, message: Model) -> Any:
        try:
            desk = GatewayService(self.broker(), LOCAL_GATEWAY, self._find_ads)
            return getattr(desk, name)(message)
        except StoreUnavailable as error:
            raise Unavailable(str(error)) from error


class RemoteGateway(_Gateway):
    def __init__(
        self, broker_url: str, credential: str, transport: httpx.BaseTransport | None = None
    ) -> None:
        super().__init__(transport)
        self.broker_url = broker_url
        self._client = BrokerClient(broker_url, credential)

    def settle(self) -> bool:
        return False

    def _call(self, name: str, message: Model) -> Any:
        try:
            answer = self._client.call("POST", f"/v1/gateway/{name}", message.model_dump(mode="json"))
        except Refused as refusal:
            if refusal.reason in PASSING:
                raise Unavailable(refusal.message) from refusal
            raise
        return _answer_type(name).validate_python(answer)


@cache
def _answer_type(call: str) -> TypeAdapter[Any]:
    return TypeAdapter(signature_of(call)[1])
