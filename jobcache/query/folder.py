"""Where a store's caches are kept."""

import os
from pathlib import Path

from jobcache.contract import sha256
from jobcache.store import Store


def cache_folder(store: Store) -> Path:
    """Beside a SQLite file, in the user's cache folder for a server, or else under JOBCACHE_CACHE."""
    root = os.environ.get("JOBCACHE_CACHE")
    if store.path and not root:
        return store.path.with_name(f"{store.path.name}-cache")
    import platformdirs

    name = sha256(store.url.render_as_string())[:16]
    return (Path(root).expanduser() if root else platformdirs.user_cache_path("jobcache")) / name
