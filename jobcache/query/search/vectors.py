"""The ads' embeddings, of one pack only, searched exactly."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection

from jobcache.contract.enrichment import PACKS, VECTOR_FORMAT
from jobcache.store.enrichment import embedded_ads, read_settings, read_vectors

type Floats = NDArray[np.float32]


class VectorIndex:
    def __init__(self, db: Connection, ad_ids: pl.Series, earlier: VectorIndex | None = None) -> None:
        name = read_settings(db).pack
        self.pack = PACKS[name or "multilingual"]
        keys = embedded_ads(db, self.pack) if name else {}
        self._slot_of: dict[str, int] = {}
        self._matrix: Floats = np.empty((0, self.pack.dimensions), np.float32)
        if earlier and earlier.pack == self.pack:
            self._slot_of, self._matrix = dict(earlier._slot_of), earlier._matrix
        if new := read_vectors(db, set(keys.values()) - self._slot_of.keys()):
            self._slot_of |= {key: slot for slot, key in enumerate(new, len(self._matrix))}
            numbers = np.frombuffer(b"".join(new.values()), VECTOR_FORMAT).reshape(len(new), -1)
            self._matrix = np.concatenate([self._matrix, numbers])
        slots = {ad_id: self._slot_of[key] for ad_id, key in keys.items()}
        self._slots = ad_ids.replace_strict(slots, default=-1, return_dtype=pl.Int64).to_numpy()
        self.exists = bool(keys)

    def centre(self, rows: list[int]) -> Floats | None:
        """The direction of these ads, if any of them is embedded."""
        slots = self._slots[rows]
        total: Floats = self._matrix[slots[slots >= 0]].sum(axis=0)
        return total / np.float32(np.linalg.norm(total)) if total.any() else None

    def cosines(self, vector: Floats) -> Floats:
        """Each ad's nearness to a vector; 0 for an ad that isn't embedded."""
        cosines: Floats = np.append(self._matrix @ vector, np.float32(0))[self._slots]
        return cosines
