"""What devices compute from an ad's text: annotations, match scores, embeddings and extracted fields."""

from importlib.util import find_spec

from jobcache.enrich.enricher import Enricher
from jobcache.enrich.language_model import LanguageModel

__all__ = ["Enricher", "LanguageModel", "enrichers"]


def enrichers(language_model: LanguageModel | None = None) -> list[Enricher]:
    """Those that this device can offer. None of them is loaded until it has work."""
    offered = [Enricher("annotate", "annotate"), Enricher("match", "match")]
    if find_spec("sentence_transformers"):
        offered.append(Enricher("embed", "embed"))
    if language_model := language_model or LanguageModel.from_environment():
        offered.append(Enricher("extract", "annotate", (language_model,)))
    return offered
