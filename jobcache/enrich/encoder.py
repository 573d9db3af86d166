"""A model pack, loaded: from an ad or a query to one vector."""

import threading
from functools import cache

import numpy as np
from numpy.typing import NDArray

from jobcache.contract import ModelPack, TaskFailure
from jobcache.contract.enrichment import PACKS
from jobcache.enrich.chunks import chunks
from jobcache.enrich.words import bare_title

type Vector = NDArray[np.float32]

MAX_CHUNKS = 6
MAX_REMEMBERED = 20_000


def chosen_chunks(description: str) -> list[tuple[int, int]]:
    """The first chunks stand for a description. A long one's opening is skipped: it is about the employer."""
    spans = chunks(description)
    return spans[1 : MAX_CHUNKS + 1] if len(spans) > MAX_CHUNKS else spans


class Encoder:
    """A pack's sentence-transformers model, loaded."""

    def __init__(self, pack: ModelPack) -> None:
        try:
            from sentence_transformers import SentenceTransformer  # This import takes ten seconds.

            self._model = SentenceTransformer(pack.model_id, revision=pack.model_version, device="cpu")
        except ImportError:
            raise TaskFailure("missing_model", "Embeddings need `pip install 'jobcache[models]'`.") from None
        except OSError as error:
            cause = str(error).partition("\n")[0]
            raise TaskFailure(
                "missing_model", f"The model {pack.model_id} can't be loaded: {cause}"
            ) from error
        # An employer's ads share paragraphs, and many ads share a title.
        self._remembered: dict[str, Vector] = {}
        self._turn = threading.Lock()

    def embed(self, title: str, description: str = "") -> Vector:
        """The title weighs as much as the whole description, much of which is about the employer."""
        passages = [description[start:end] for start, end in chosen_chunks(description)]
        vectors = self._encode([bare_title(title), *passages])
        return _unit(vectors[0] + _unit(np.sum(vectors[1:], axis=0))) if passages else vectors[0]

    def _encode(self, texts: list[str]) -> list[Vector]:
        with self._turn:
            if len(self._remembered) > MAX_REMEMBERED:
                self._remembered.clear()
            if new := [text for text in dict.fromkeys(texts) if text not in self._remembered]:
                # In a batch, a title would be padded to the length of a paragraph.
                vectors = self._model.encode(
                    new, batch_size=1, normalize_embeddings=True, show_progress_bar=False
                )
                self._remembered.update(zip(new, vectors, strict=True))
            return [self._remembered[text] for text in texts]


@cache
def load(pack: ModelPack) -> Encoder:
    """A lease can only name a pack that this release ships, never a model of its own choosing."""
    if pack not in PACKS.values():
        raise TaskFailure("missing_model", f"This release has no model pack {pack.id} as the lease pins it.")
    return Encoder(pack)


def _unit(vector: Vector) -> Vector:
    return vector / np.float32(np.linalg.norm(vector))
