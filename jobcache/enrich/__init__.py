"""What devices compute from an ad's text: annotations, match scores, embeddings and extracted fields.

An enricher never fetches and never reads the store. Its task carries all of its input, so two honest devices
give the same answer, and the broker can count their answers as votes. That is why scores are rounded, and
why an enricher's version must be raised whenever its answers change. `coding` finds an ad's facets, and
`grouping` finds the ads that are one role. `tabular` runs both on a user's table, with no broker.
"""

from importlib.util import find_spec

from jobcache.enrich.enricher import Enricher
from jobcache.enrich.language_model import LanguageModel

__all__ = ["Enricher", "LanguageModel", "enrichers"]


def enrichers(language_model: LanguageModel | None = None) -> list[Enricher]:
    """The enrichers that this device can offer. None of them is loaded until it has work."""
    offered = [Enricher("annotate", "annotate"), Enricher("match", "match")]
    if find_spec("sentence_transformers"):
        offered.append(Enricher("embed", "embed"))
    if language_model := language_model or LanguageModel.from_environment():
        offered.append(Enricher("extract", "annotate", (language_model,)))
    return offered
