"""One file for each family of sources. `jobcache.kit.base` explains how an adapter is built."""
