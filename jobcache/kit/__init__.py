"""What adapter authors call. Importing it loads no page reader, gazetteer or model."""

from jobcache.kit.adapter import BaseAdapter, CitingEnv
from jobcache.kit.answers import (
    checked,
    fetch_document,
    fetch_json,
    fetch_page,
    fetch_page_instead,
    json_of,
    links_in,
    rows_of,
)
from jobcache.kit.board import Address, BoardAdapter, ListAdapter, name_from_url, set_places, set_remote_from
from jobcache.kit.listing import Cursor, Entry, Listing, Page
from jobcache.kit.nodes import Node, section
from jobcache.kit.parsed import Evidence, ParsedAd
from jobcache.kit.xmlstream import XmlList, xml_of

__all__ = [
    "Address", "BaseAdapter", "BoardAdapter", "CitingEnv", "Cursor", "Entry", "Evidence", "ListAdapter",
    "Listing", "Node", "Page", "ParsedAd", "XmlList", "checked", "fetch_document", "fetch_json",
    "fetch_page", "fetch_page_instead", "json_of", "links_in", "name_from_url", "rows_of", "section",
    "set_places", "set_remote_from", "xml_of",
]  # fmt: skip
