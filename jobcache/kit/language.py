"""The language of a text."""

import re
import threading
from collections import Counter
from functools import cache
from typing import Any

from jobcache.kit.vocabulary import plain_words, vocabularies

SAMPLES = 5  # spread over the text, so that an English preamble doesn't outvote a German ad
SAMPLE_LENGTH = 160
MIN_LETTERS = 20
MIN_COMMON_WORDS = 5
MANY_WORDS = 7
MIN_COMMON_SHARE = 0.11
MIN_CONFIDENCE = 0.5

_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")
_VARIETIES = {"nn": "no", "wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar"}
# Dialects and dead languages that the model knows, and mistakes short texts for.
_UNLIKELY = {"an", "eo", "la", "oc", "sa", "vo", "wa"}
_loading = threading.Lock()


def detect_language(text: str) -> str | None:
    """The ISO 639 code of the text's main language, or None if the text is too short or mixed to tell."""
    sample = _sample(text, SAMPLE_LENGTH)
    return _by_common_words(sample) or _by_many_words(_sample(text, 10 * SAMPLE_LENGTH)) or _by_model(sample)


def _sample(text: str, length: int) -> str:
    if len(text) > SAMPLES * length:
        step = len(text) // SAMPLES
        text = " ".join(
            text[start : start + length] for start in range((step - length) // 2, step * SAMPLES, step)
        )
    return _ADDRESS.sub(" ", text)


def _by_common_words(sample: str) -> str | None:
    """Settle the plain cases without the model, which takes most of a second and 100 MB to load."""
    owners = _common_words()
    words = plain_words(sample).split()
    found = [word for word in words if word in owners]
    languages = [owners[word] for word in found]
    best = max(sorted(set(languages)), key=languages.count, default=None)
    own = [word for word in found if owners[word] == best]
    is_plain = len(own) >= max(0.8 * len(found), MIN_COMMON_SHARE * len(words))
    return best if is_plain and len(set(own)) >= MIN_COMMON_WORDS else None


def _by_many_words(sample: str) -> str | None:
    """A longer look, for ads that are lists of tools, or that hold English beside their own language."""
    owners, words = _common_words(), plain_words(sample).split()
    variety = Counter(owners[word] for word in sorted(owners.keys() & words))
    counts = Counter(owners[word] for word in words if word in owners)
    english = counts.pop("en", 0)
    best, count = max(counts.items(), key=lambda entry: entry[1], default=("", 0))
    if english >= max(count, MIN_COMMON_SHARE * len(words)):
        best = "en"
    elif count < max(english / 2, 0.7 * counts.total()):
        return None
    return best if variety[best] >= MANY_WORDS else None


@cache
def _common_words() -> dict[str, str]:
    return {word: code for code, words in vocabularies().items() for word in words["words"].get("common", ())}


def _by_model(sample: str) -> str | None:
    letters = [character for character in sample[:200] if character.isalpha()]
    if len("".join(letters).encode()) < MIN_LETTERS:
        return None
    with _loading:
        model = _model()
    language, confidence = model.classify(sample.encode(errors="ignore"))
    return _VARIETIES.get(language, str(language)) if confidence >= MIN_CONFIDENCE else None


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    model.set_languages(
        [code for code in model.labels if code in _VARIETIES or (len(code) == 2 and code not in _UNLIKELY)]
    )
    return model
