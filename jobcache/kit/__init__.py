"""What adapter authors call. Importing it loads no page reader, gazetteer or model."""

from jobcache.kit.base.adapter import BaseAdapter, CitingEnv
from jobcache.kit.base.answers import (
    checked,
    fetch_document,
    fetch_json,
    fetch_page,
    fetch_page_instead,
    json_of,
    links_in,
    rows_of,
)
from jobcache.kit.base.board import (
    Address,
    BoardAdapter,
    ListAdapter,
    name_from_url,
    set_places,
    set_remote_from,
)
from jobcache.kit.base.listing import Cursor, Entry, Listing, Page
from jobcache.kit.base.nodes import Evidence, Node, section
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.base.xmlstream import XmlList, xml_of

__all__ = [
    "Address", "BaseAdapter", "BoardAdapter", "CitingEnv", "Cursor", "Entry", "Evidence", "ListAdapter",
    "Listing", "Node", "Page", "ParsedAd", "XmlList", "checked", "fetch_document", "fetch_json",
    "fetch_page", "fetch_page_instead", "json_of", "links_in", "name_from_url", "rows_of", "section",
    "set_places", "set_remote_from", "xml_of",
]  # fmt: skip
