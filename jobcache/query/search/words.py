"""What counts as a word, in ads and in queries, and the syntax of a query."""

import re
from dataclasses import dataclass

import polars as pl
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from jobcache.contract import BadInput

MAX_QUERY_LENGTH = 1_000

ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(100))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .build()
)

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_BEYOND_LATIN = r"[\p{L}\p{M}\p{N}--\x00-\u017f]"
_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"'))
_TERM = re.compile(r'(?P<minus>(?<!\S)[-−–])?(?:"(?P<phrase>[^"]*)"|(?P<word>[^\s"]+))')

type Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Wanted:
    """A query, parsed. An ad must have every phrase and no exclusion, and should have every word."""

    words: tuple[str, ...]
    phrases: tuple[Phrase, ...]
    excluded: tuple[Phrase, ...]


def parse_query(query: str) -> Wanted:
    """Read words, "phrases" and -exclusions. Any other sign only separates words."""
    if not isinstance(query, str):
        raise BadInput(f"A query is text, not {query!r:.80}.")
    if len(query) > MAX_QUERY_LENGTH:
        raise BadInput(f"A query can have at most {MAX_QUERY_LENGTH:,} characters.")
    terms = list(_TERM.finditer(query.encode(errors="replace").decode().translate(_QUOTES)))
    spelled = prepared(pl.Series([term["phrase"] or term["word"] or "" for term in terms], dtype=pl.String))
    words: list[str] = []
    phrases: list[Phrase] = []
    excluded: list[Phrase] = []
    for term, text in zip(terms, spelled, strict=True):
        tokens = tuple(ANALYZER.analyze(text))
        if tokens and (term["minus"] or term["phrase"]):
            (excluded if term["minus"] else phrases).append(tokens)
        else:
            words += tokens
    return Wanted(tuple(dict.fromkeys(words)), tuple(phrases), tuple(excluded))


def prepared(texts: pl.Series) -> pl.Series:
    """Texts as `ANALYZER` needs them: with no accents, `c++` as letters, and Asian characters set apart."""
    plain = texts.fill_null("")
    beyond = plain.str.contains(_BEYOND_LATIN).arg_true()  # normalizing is slow, and `ANALYZER` folds Latin
    plain = plain.scatter(beyond, plain[beyond].str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", ""))
    named = plain.str.replace_all(r"(?i)\b([cf])#", "${1}sharp ").str.replace_all(
        r"(?i)\bc\+\+", "cplusplus "
    )
    return named.str.replace_all(_UNSPACED, " $0 ")


def spellings(word: str) -> tuple[str, ...]:
    """A word with and without a plural "s"."""
    singular = word.removesuffix("s")
    return (singular, f"{singular}s") if len(singular) > 2 and not singular.endswith("s") else (word,)


def without_exclusions(query: str) -> str:
    """The part of a query that says what is wanted, for a model to read."""
    return _TERM.sub(lambda term: "" if term["minus"] else term[0], query.translate(_QUOTES)).strip()
