"""What a title says beside the occupation: the seniority, and the broad family of roles."""

import re
from functools import cache, lru_cache

from jobcache.enrich.coding.mentions import shipped_lists
from jobcache.enrich.words import LEVELS, SENIORITIES, words

_PARTS = re.compile(r"[,|()\[\]:;]|\s[-–—]+|[-–—]+\s")
# Where a word for a level means something else, or is somebody else's level.
_NO_LEVEL = re.compile(
    r"""\b(?: mid\ (?:market|atlantic|west|south|cap|size\w*|shift|day|enterprise)
    | entry(?!\ level) | head(?=\ (?!of\b)) | chief\ of\ staff.*
    | chief(?!.*\ (?:officer|executive)) | (?<=\w\ )principal$
    | principal(?=\ of) | starter\ motor | coop\ (?:store|shop|food) | (?<=sales\ )lead(?=\ \w)
    | (?:leit|referent|koordinat)\w*\ ausbildung | intern\ (?:begeleid|saljare|transport|adviseur)\w*
    | director\ of\ photography | (?:for|with|pour|para|fur)\ seniors? | to\ support\ .*
    | lead\ (?:gen\w*|qualif\w*|development|abatement|paint|management) | (?:early|late|growth|key)\ stage
    | stage\ (?:manager|hand|crew|tech\w*|lighting|sound|carpenter|\d)
    | (?:art|funeral|casting)\ director
    | seniors?\ (?:care|living|cent(?:er|re)|home|services|housing|citizens?|high|school)
    | junior\ (?:high|school|college|ward) | grad\ school
    | graduate\ (?:school|admissions|studies|recruit\w*)
    | (?:intern|internship|apprentice|graduate)\ (?:program\w*\ )?(?:coordinator|manager|trainer)
    | intermediate\ (?:care|school) | (?:assistant|secretary|advisor|pa|ea|reporting)\ (?:to|of|for)\ .*
    | (?:assist[ae]n|asistent|secretar|referent)\w*\ (?:der|des|du|del?|do|van)\ (?:la\ )?\w+
    | office\ of\ .*
    | (?:ceo|cfo|cto|coo|cio|president|director)s?\ (?:office|advisory|services|driver) )\b""",
    re.VERBOSE,
)
_STAFF = re.compile(
    r"(?<!of )(?<!technical )\bstaff .*(engineer|scientist|developer|designer|product manager)"
)
_LEVEL_PHRASES = {
    "working student": "intern", "summer student": "intern", "graduation project": "intern",
    "young professional": "junior", "early career": "junior", "team leader": "lead",
}  # fmt: skip
# Sources name levels in these words too. LinkedIn's "Mid-Senior level" and "Associate" could be several.
_STATED_LEVELS = {"executive": "executive", "student": "intern"}


@lru_cache(maxsize=20_000)
def seniority(title: str) -> tuple[str, str] | None:
    """The level that a title states, and the word that states it."""
    named: dict[str, str] = {}
    for number, part in enumerate(filter(None, map(words, _PARTS.split(title)))):
        plain = _NO_LEVEL.sub("", " ".join(part)).replace("semi senior", "mid")
        found = {LEVELS[word]: word for word in plain.split() if word in LEVELS}
        found |= {level: phrase for phrase, level in _LEVEL_PHRASES.items() if phrase in plain}
        if _STAFF.search(plain):
            found["principal"] = "staff"
        # After the job comes its team or place, whose words count only at its edge: "Analyst, Senior".
        edges = {*part[:1], *part[-1:]}
        is_team = number > 0 and len(part) > 2
        named |= {
            level: word
            for level, word in found.items()
            if not is_team or word in edges or level in ("intern", "junior", "senior")
        }
    level = "intern" if "intern" in named else max(named, key=SENIORITIES.index, default=None)
    return (level, named[level]) if level else None


@lru_cache(maxsize=1_000)
def stated_seniority(label: str) -> tuple[str, str] | None:
    """The one level that a source's own label means: "entry_level", "Director"."""
    levels = {LEVELS.get(word) or _STATED_LEVELS.get(word) for word in words(label)} - {None}
    return (str(levels.pop()), label) if len(levels) == 1 else None


@lru_cache(maxsize=20_000)
def role_family(title: str) -> str | None:
    """The broad family of a title, such as "software" or "health"."""
    # In "Software Engineer, Data Platform", what follows the job is its team.
    for part in dict.fromkeys((_PARTS.split(title, 1)[0], title)):
        plain = f" {' '.join(words(part))} "
        if family := next((name for name, pattern in _families() if pattern.search(plain)), None):
            return family
    return None


@cache
def _families() -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(parts)) for name, parts in shipped_lists()["families"].items()]
