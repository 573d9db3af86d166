"""The two gateways that a workspace can be handed: to a store of one's own, and to a broker over HTTP."""

import threading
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
from jobcache.store.ads import read_ads

if TYPE_CHECKING:
    from jobcache.query.search import SearchIndex

LOCAL_GATEWAY = "local"


class AdFinder:
    """RADAR's search on the shared side. It matches words and runs no model."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def _index(self) -> SearchIndex:
        from jobcache.query.search import SearchIndex  # only now: a broker may never be asked to search
        from jobcache.query.snapshot import Snapshots

        return SearchIndex(Snapshots(self._store))

    def __call__(self, query: Query) -> list[str]:
        filters = query.model_dump(exclude={"text", "like", "limit"}, exclude_none=True)
        if not query.like:
            return self._index.search(query.text, query.limit, semantic=False, **filters)["ad_id"].to_list()
        with self._store.read() as db:
            examples = list(read_ads(db, query.like))
        return self._index.recommend(examples, query.limit, **filters)["ad_id"].to_list()


class _Gateway:
    def __init__(self, transport: httpx.BaseTransport | None) -> None:
        self._transport = transport
        self.shared = cast(SharedSide, _Calls(self._call))

    def scrape(self, url: str) -> Observation | TaskError:
        scrape = scrape_url(url, transport=self._transport)
        result = scrape.observation or scrape.error
        assert result
        return result

    def read_pay(self, text: str, country_code: str | None) -> dict[str, Any]:
        salary = parse_salary(text, country=country_code)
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
            service = GatewayService(self.broker(), LOCAL_GATEWAY, self._find_ads)
            return getattr(service, name)(message)
        except StoreUnavailable as error:
            raise Unavailable(str(error)) from error


class RemoteGateway(_Gateway):
    """A workspace's gateway to a broker that it reaches over HTTP."""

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
