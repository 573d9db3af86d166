"""The ads' embeddings, of one pack only, searched exactly."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection

from jobcache.contract.enrichment import PACKS, VECTOR_FORMAT
from jobcache.query.frames import key_of
from jobcache.store.enrichment import embedded_ads, read_settings, read_vectors

type Floats = NDArray[np.float32]


class VectorIndex:
    """The vectors of the store's pack, in memory. Those that an `earlier` index holds are not read again."""

    def __init__(self, db: Connection, earlier: VectorIndex | None = None) -> None:
        self.pack = PACKS[read_settings(db).pack or "multilingual"]
        work_keys = embedded_ads(db, self.pack)
        self._row_of_work: dict[str, int] = {}
        self._matrix: Floats = np.empty((0, self.pack.dimensions), np.float32)
        if earlier and earlier.pack == self.pack:
            self._row_of_work, self._matrix = dict(earlier._row_of_work), earlier._matrix
        if new := read_vectors(db, set(work_keys.values()) - self._row_of_work.keys()):
            self._row_of_work |= {key: row for row, key in enumerate(new, len(self._matrix))}
            numbers = np.frombuffer(b"".join(new.values()), VECTOR_FORMAT).reshape(len(new), -1)
            self._matrix = np.concatenate([self._matrix, numbers])
        self._row_of_ad = {ad_id: self._row_of_work[key] for ad_id, key in work_keys.items()}
        self._rows = np.fromiter(self._row_of_ad.values(), np.intp)
        self._keys = pl.Series("key", map(key_of, self._row_of_ad), pl.Int64)
        self.exists = bool(work_keys)

    def centre(self, ad_ids: Iterable[str]) -> Floats | None:
        """The direction of these ads, if any of them is embedded."""
        rows = [self._row_of_ad[ad_id] for ad_id in ad_ids if ad_id in self._row_of_ad]
        total: Floats = self._matrix[rows].sum(axis=0)
        return total / np.float32(np.linalg.norm(total)) if total.any() else None

    def cosines(self, vector: Floats) -> pl.DataFrame:
        """The `key` of each embedded ad, and its `cosine` with a vector."""
        return pl.DataFrame(
            [self._keys, pl.Series("cosine", (self._matrix @ vector)[self._rows], pl.Float32)]
        )
