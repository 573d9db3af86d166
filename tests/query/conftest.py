import pytest

from jobcache.api.cache import Cache
from jobcache.store import Store
from tests.enrich.ads import Fleet


class Site(Fleet):
    """A board, a broker on a virtual clock, and a Cache on the same store."""

    def __init__(self, store):
        super().__init__(store)
        self.cache = self.new_cache()

    def new_cache(self):
        """What another process would have: only the files are shared."""
        return Cache(self.broker.store, clock=lambda: self.now)

    def pass_days(self, days):
        self.now += days * 86_400

    def edit(self, number, **cells):
        self.pages[self.url(number)] |= cells

    def feed(self, after=None):
        return self.cache.changes(after).select("kind", "field", "before", "after").rows()


@pytest.fixture
def local(tmp_path):
    with Store(tmp_path / "jobs.db") as store:
        yield Site(store)


@pytest.fixture
def site(store_url):
    """The same on each kind of database."""
    with Store(store_url) as store:
        yield Site(store)
