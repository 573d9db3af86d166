"""What the classifier sees of a title: its words, pairs of them, and runs of letters inside them.

Runs of letters carry compounds ("Intensivkrankenpfleger"), endings and words that languages share.
"""

import math
import re
from importlib.resources import files
from itertools import pairwise
from zlib import crc32

from jobcache.enrich.words import bare_title, words
from jobcache.kit.vocabulary import expand, word_files

BUCKETS = 1 << 26  # features are hashed, so the weights hold no label's text
ASIDE_WEIGHT = 0.45  # of the team or field that follows the job: "Data Analyst, Payments"

# After "Assistant to" or "PhD on" comes somebody else's job, a topic or the employer.
_PARTS = re.compile(r"[,|()\[\]:;]|\s[-–—/@]+|[-–—/]+\s| (?:to|at|on|bij|bei|chez|presso) ")
_GENDER = re.compile(r"(?<=\w{4})(?:(?<=er|or|nt|st|ut|ur|at)in|(?<=eu)(?:r|se)|[aeo])\b")
# Words that say nothing of the kind of work.
_NOISE = frozenset(
    words("""
    senior sr snr junior jr medior mid level entry graduate intern internship trainee apprentice principal
    student fresh i ii iii iv remote hybrid onsite freelance temporary permanent parttime fulltime urgent
    urgently hiring wanted needed vacancy job jobs new werkstudent praktikant praktikum ausbildung azubi
    vollzeit teilzeit stagiair stagiaire afstudeerstage alternance cdi cdd confirme the a an and or of for
    to at with in cum und oder fur der die das im als et ou de des du en la le les d l y o e del el di per
    da do van voor het och ds w""")
)
_SYNONYMS = {"analist": "analyst", "vp": "director", "svp": "director", "avp": "director", "mgr": "manager"}
# These name a rank, and the field follows: "Director of Sales" and "Manager, Sales" are turned around.
_RANKS = frozenset({"director", "manager", "supervisor", "specialist", "coordinator", "analyst", "associate"})
_RANK_PREFIX = re.compile(
    r"\b(?:(?:deputy|associate|assistant|regional|global) (?=director)|stage(?=:))", re.I
)
# These name the job, and a topic follows that may sound like any other: "PhD Position Cloud Engineering".
_ACADEMIC = re.compile(r"^(?:\w+ )?(?:phd|post-?doc(?:toral)?|promovendus|doktorand)(?= \w)", re.IGNORECASE)
_INNER_BRACKETS = re.compile(r"(?<=\w) (\([^()]*\))( \w.*)")  # "Risk Assessment (SRA) Analyst"
_HEAD_OF = re.compile(r"\b(?:head(?= of)|vice president)\b", re.IGNORECASE)


def parts(title: str) -> list[list[str]]:
    """The words of the job itself, and then those of each aside."""
    plain = _HEAD_OF.sub("director", _RANK_PREFIX.sub("", bare_title(title).replace("'", " ")))
    plain = _INNER_BRACKETS.sub(r"\2 \1", _ACADEMIC.sub(r"\g<0>:", plain))
    found = [
        kept[:12]
        for part in _PARTS.split(plain)[:6]
        if (kept := [_SYNONYMS.get(w, w) for w in words(part) if w not in _NOISE and not w.isdigit()])
    ]
    if found and found[0][0] in _RANKS:
        rank, *field = found.pop(0)
        field = field or (found.pop(0) if found else [])
        found.insert(0, [*field, rank] if _RANKS.isdisjoint(field) else [rank, *field])
    return found


def terms(title: list[list[str]]) -> dict[str, float]:
    """Each part's words, its pairs of words, and its first and last word, with their weights."""
    found: dict[str, float] = {}
    for number, kept in enumerate(title):
        for term in (*kept, *map(" ".join, pairwise(["^", *kept, "$"]))):
            found.setdefault(term, ASIDE_WEIGHT if number else 1.0)
    return found


def common_titles() -> list[tuple[str, str]]:
    """Each title in `common_titles/`, with its code. The English ones come last, as they settle a tie."""
    lists = word_files(files(__package__) / "common_titles")
    lists["en"] = lists.pop("en")
    entries = (entry for codes in lists.values() for entry in codes.items())
    return [(title, code) for code, entry in entries for title in expand(entry)]


def genderless(job: list[str]) -> str:
    """A job's words, without the endings that tell "Verkäufer" from "Verkäuferin"."""
    return _GENDER.sub("", " ".join(job))


def features(term: str) -> tuple[list[int], list[float]]:
    """The hashed features of one term, and their values."""
    own = crc32(f"={term}".encode()) % BUCKETS
    if " " in term:
        return [own], [0.6]
    padded = f"<{term[:40]}>"
    runs = [padded[at : at + size] for size in (4, 5) for at in range(len(padded) - size + 1)]
    hashed = [crc32(run.encode()) % BUCKETS for run in runs]
    return [own, *hashed], [0.6, *[1 / math.sqrt(len(runs) or 1)] * len(runs)]


def length(found: dict[str, float]) -> float:
    """What a title's values are divided by, so that long and short titles score alike."""
    return math.sqrt(sum(weight * weight for term, weight in found.items() if " " not in term)) or 1.0
