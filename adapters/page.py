"""Any page: the adapter of last resort, for an ad or a careers page that no other adapter takes."""

from collections.abc import Callable

from jobcache.contract import Discovery, Env, Response, public_url
from jobcache.kit.base.adapter import BaseAdapter
from jobcache.kit.base.parsed import ParsedAd


class Page(BaseAdapter):
    """Given `render`, it runs the scripts of a page that shows nothing without them."""

    id = "page"
    version = "2"
    label = "Any page"
    homepage = "https://schema.org/JobPosting"
    patterns = (r"https?://",)
    generic = True

    def __init__(self, render: Callable[[str, Env], Response] | None = None) -> None:
        self.render = render

    def discover(self, source: str, env: Env) -> Discovery:
        from jobcache.kit.careers import reading  # imported late, so that adapters load quickly

        if reading.is_one_ad(source, env, self.render):
            return Discovery(urls=[public_url(source)], complete=True)
        return reading.discover(source, env, self.render)

    def parse(self, url: str, env: Env) -> ParsedAd:
        from jobcache.kit.careers import reading

        return reading.read_ad(url, env, self.render)
