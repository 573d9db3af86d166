"""What adapter authors call. Importing it loads no page reader, gazetteer or model.

`jobcache.kit.base` explains how an adapter is built from these.
"""

from jobcache.contract.dock import API_KEY
from jobcache.kit.base.adapter import BaseAdapter, CitingEnv
from jobcache.kit.base.answers import (
    checked,
    fetch_document,
    fetch_json,
    fetch_page,
    fetch_page_instead,
    job_posting,
    json_of,
    rows_of,
)
from jobcache.kit.base.board import Address, BoardAdapter, ListAdapter, ListAndPageAdapter
from jobcache.kit.base.filling import (
    name_from_url,
    select_labelled,
    set_places,
    set_remote_from,
    take_labelled,
    take_places,
)
from jobcache.kit.base.listing import Cursor, Entry, Listing, Page
from jobcache.kit.base.nodes import Evidence, Node, by_name, section
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.base.rows import Row, assigned, links_in, rows_in
from jobcache.kit.base.xmlstream import XmlList, xml_of

__all__ = [
    "API_KEY", "Address", "BaseAdapter", "BoardAdapter", "CitingEnv", "Cursor", "Entry", "Evidence",
    "ListAdapter", "ListAndPageAdapter", "Listing", "Node", "Page", "ParsedAd", "Row", "XmlList", "assigned",
    "by_name", "checked", "fetch_document", "fetch_json", "fetch_page", "fetch_page_instead", "job_posting",
    "json_of", "links_in", "name_from_url", "rows_in", "rows_of", "section", "select_labelled", "set_places",
    "set_remote_from", "take_labelled", "take_places", "xml_of",
]  # fmt: skip
