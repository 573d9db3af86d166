"""What adapter authors call. Importing it loads no parser, gazetteer or model."""

from jobcache.kit.adapter import BaseAdapter, CitingEnv
from jobcache.kit.nodes import Node, section
from jobcache.kit.parsed import Evidence, ParsedAd

__all__ = ["BaseAdapter", "CitingEnv", "Evidence", "Node", "ParsedAd", "section"]
