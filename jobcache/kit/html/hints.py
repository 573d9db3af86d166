"""What a site's class names and ids say about an element. Developers write these in English everywhere."""

import re
from functools import cache, lru_cache

from jobcache.kit.vocabulary import Phrases, plain_words, spellings
from jobcache.kit.vocabulary.pages import labels, word_key

MAX_NAMES_LENGTH = 300

# Never part of an ad.
BOILERPLATE = "boilerplate"
# Seldom part of an ad, but some sites give such a name to the wrapper of the whole page.
DOUBTFUL = "doubtful"
# Beside the body, yet a place for its facts.
ASIDE = "aside"
HIDDEN = "hidden"
BODY = "body"
ICON = "icon"
# An empty element that a style sheet draws as a dot or a bar.
DIVIDER = "divider"
# Its text's line breaks are shown.
PREFORMATTED = "preformatted"

_JOB = "(job|jobs|vacancy|vacature|position|posting|offer|offre|stelle|stellen|role|listing|opening|career)"
# The words of class names, written as in kit/vocabulary: "(site|global)( |)footer" is four phrases.
_HINTS = {
    BOILERPLATE: (
        "cookie(|s|bot|bar|banner|consent|notice|law|yes|box|popup|hub|first), consent, gdpr, onetrust,"
        "usercentrics, didomi, cybot, borlabs, cmplz, breadcrumb(|s), navbar, cc (window|banner), iubenda,"
        "truste, osano, tarteaucitron, axeptio, klaro, termly, (site|global)( |)footer,"
        "(main|site|top|global|mobile|primary|mega|sub)( |)(nav|navigation|menu), related, similar,"
        "recommended, recommendation(|s), suggested, also viewed, (other|more|latest|recent) jobs,"
        "skip( |)(link|links|to), sharedaddy, addthis, pagination, comment(|s) (list|area|form|respond)"
    ),
    DOUBTFUL: (
        "nav, navigation, menu, footer, modal, dialog, popup, popover, overlay, lightbox, tooltip(|s|text),"
        "toast, dropdown, share(|s|this|bar|box|banner|modal|list|button|buttons|link|links), sharing,"
        "social, newsletter, subscribe, subscription,"
        "login, signin, signup, comments, search( |)(form|box|bar), filter(|s),"
        "job( |)alert(|s), (application|apply) form, carousel, slider, testimonial(|s), advert, sponsored,"
        "promo"
    ),
    ASIDE: "sidebar, aside, widget area, portlet",
    BODY: (
        f"{_JOB}( |)(|ad )(|detail |details )(description|descriptions|desc|descr|body|text), description,"
        "job ad details, (entry|post|article) (content|body)"
    ),
    ICON: "material (icons|symbols)",
    DIVIDER: "separator, divider, delimiter, middot",
    PREFORMATTED: "pre (line|wrap)",
    "title": (
        f"{_JOB}( |)(|ad |post |detail |details )(|header |info |info header )(title|titel|name|headline)"
    ),
    "organization": ("(comp|company|employer|advertiser|organisation|organization|org)( |)(name|title|link)"),
    "location": "(job|)location(|s), city, locality, place, map (marker|pin), standort, ort, lieu, locatie",
    "salary": "salary, salaries, compensation, pay, wage, gehalt, salaire, salaris, money, euro",
    "employment_type": (
        f"{_JOB}( |)type(|s), (employment|contract|work|time)( |)type(|s), commitment, employment"
    ),
    "remote": "(workplace|remote)( |)(type|types|status), work( |)(mode|model|arrangement)",
    "valid_through": "deadline, closing( |)date, date closing, expiry( |)date, expires, valid( |)through",
    "posted_at": "posted, published, (post|posting|publish|publication|entry|job)( |)date, date( |)posted",
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These describe a state of the page or a WordPress category, not the element: "has-sidebar", "tag-social".
_INCIDENTAL = re.compile(r"(?:has|no|with|without|is|tag|category|type|place|ng|js-has)[-_]")
_HIDING = frozenset(
    ("hidden", "hide", "d-none", "is-hidden", "ng-hide", "u-hidden", "display-none", "invisible")
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:d-(?:sm|md|lg|xl)-|(?:sm|md|lg|xl):)(?:block|flex|inline|grid|table)")
HINTING_TAGS = {
    "nav": frozenset((BOILERPLATE,)),
    "aside": frozenset((ASIDE,)),
    "pre": frozenset((PREFORMATTED,)),
    **dict.fromkeys(("footer", "form", "dialog"), frozenset((DOUBTFUL,))),
}
_ARIA_ROLES = {
    "navigation": BOILERPLATE, "search": BOILERPLATE, "menu": BOILERPLATE, "contentinfo": DOUBTFUL,
    "dialog": DOUBTFUL, "alertdialog": DOUBTFUL, "complementary": ASIDE,
}  # fmt: skip
_NAMING = {
    "class", "id", "itemprop", "data-testid", "data-test", "data-test-id", "data-qa", "data-cy",
    "data-at", "data-automation-id", "data-automation", "data-ui", "data-icon", "data-careersite-propertyid",
}  # fmt: skip
_CAPTIONS = {"title", "alt", "aria-label"}
_CAPTIONED_TAGS = {"svg", "img", "i", "span", "li", "div"}
_CAPTIONED_FIELDS = {"location", "salary", "employment_type", "workload", "posted_at", "valid_through"}
_OTHERS = {*_CAPTIONS, "hidden", "disabled", "style", "role"}
NO_HINTS: frozenset[str] = frozenset()


def hints_of_element(tag: str, attributes: dict[str, str | None]) -> frozenset[str]:
    """What an element's tag and all its attributes suggest."""
    hints = HINTING_TAGS.get(tag, NO_HINTS)
    for name, value in attributes.items():
        if name in _NAMING:
            found = hints_of(value[:MAX_NAMES_LENGTH]) if value else NO_HINTS
        elif name in _OTHERS:
            found = _hints_of_attribute(tag, name, value or "")
        else:
            continue
        if found:
            hints = hints | found if hints else found
    return hints


def _hints_of_attribute(tag: str, name: str, value: str) -> frozenset[str]:
    hint: str | None = HIDDEN
    if name == "role":
        hint = _ARIA_ROLES.get(value)
    elif name == "style":
        style = "".join(value.lower().split())
        if "display:none" not in style and "visibility:hidden" not in style:
            hint = PREFORMATTED if "space:pre" in style else None
    elif name in _CAPTIONS:  # an icon's caption is the label that it stands for
        field = labels().get(word_key(value)) if tag in _CAPTIONED_TAGS and len(value) < 30 else None
        hint = field if field in _CAPTIONED_FIELDS else None
    return frozenset((hint,)) if hint else NO_HINTS


@lru_cache(maxsize=8192)
def hints_of(names: str) -> frozenset[str]:
    """What an element's class names or id suggest: a kind such as BOILERPLATE, or a field."""
    # Most names only style an element, and one look at all their words rules them out.
    if _telling_words().isdisjoint(_words_of(names).split()):
        return NO_HINTS
    tokens = names.split()
    hints = NO_HINTS.union(*map(_hints_of_one, tokens))
    if not _HIDING.isdisjoint(tokens) and not _SHOWN_WHEN_WIDE.search(names):
        hints |= {HIDDEN}
    return hints


@lru_cache(maxsize=8192)
def _hints_of_one(name: str) -> tuple[str, ...]:
    if ":" in name or "[" in name or _INCIDENTAL.match(name):  # "md:flex" is a variant of a style
        return ()
    words = " ".join(_words_of(name).split())
    if words == "date":
        return ("date",)
    found = [hit.meaning for hit in _phrases().find(words)]
    return (*found, "organization") if words.rpartition(" ")[2] in ("company", "employer") else tuple(found)


def _words_of(names: str) -> str:
    """Only "jobTitle" needs the slower pattern, and "job-title" does not."""
    return plain_words(names) if names.islower() else " ".join(_WORD.findall(names)).lower()


@cache
def _phrases() -> Phrases:
    return Phrases({phrase: hint for hint, entry in _HINTS.items() for phrase in spellings(entry)})


@cache
def _telling_words() -> frozenset[str]:
    """Every name that gives a hint has one of these words."""
    phrases = (*_phrases().meanings, *_HIDING, "date", "company", "employer")
    return frozenset(_WORD.findall(phrase)[-1] for phrase in phrases)
