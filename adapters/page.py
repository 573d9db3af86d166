"""Any page: the adapter of last resort, for an ad or a careers page that no other adapter takes."""

from jobcache.contract import Discovery, Env, TaskFailure, public_url
from jobcache.kit.base.adapter import BaseAdapter
from jobcache.kit.base.parsed import ParsedAd


class Page(BaseAdapter):
    id = "page"
    label = "Any page"
    homepage = "https://schema.org/JobPosting"
    patterns = (r"https?://",)
    generic = True

    def discover(self, source: str, env: Env) -> Discovery:
        from jobcache.kit.careers import sources as careers

        try:
            self.parse(source, env)
        except TaskFailure as failure:
            # A careers page can be an empty shell, a feed or a huge sitemap, and can say that a job is gone.
            if failure.code not in ("not_ad", "bad_response", "too_large", "closed"):
                raise
            if failure.code != "closed" or env.fetch(source).status != 200:
                return careers.discover(source, env)
        return Discovery(urls=[public_url(source)], complete=True)

    def parse(self, url: str, env: Env) -> ParsedAd:
        from jobcache.kit.page import read_response  # listing adapters loads no parser

        response = env.fetch(url)
        return read_response(response)
