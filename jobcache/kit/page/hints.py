"""What a site's class names and ids say about an element. Developers write these in English everywhere."""

import re
from functools import lru_cache
from itertools import chain

from jobcache.kit.page.vocabulary import fold, labels

MAX_NAMES_LENGTH = 300

# Never part of an ad.
FURNITURE = "furniture"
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

_JOB = "(?:job|jobs|vacancy|vacature|position|posting|offer|offre|stelle|stellen|role|listing|opening|career)"
_ROLES = {
    FURNITURE: (
        r"cookie\w*|consent|gdpr|onetrust|usercentrics|didomi|cybot\w*|borlabs\w*|cmplz|breadcrumbs?|navbar"
        r"|cc (?:window|banner)|iubenda|truste|osano|tarteaucitron\w*|axeptio|klaro|termly"
        r"|(?:main|site|top|global|mobile|primary|mega|sub) ?(?:nav|navigation|menu)|(?:site|global) ?footer"
        r"|related|similar|recommended|recommendations?|suggested|also viewed"
        r"|(?:other|more|latest|recent) jobs"
        r"|skip ?(?:links?|to)|sharedaddy|addthis|pagination|comments? (?:list|area|form|respond)"
    ),
    DOUBTFUL: (
        r"nav|navigation|menu|footer|modal|dialog|popup|popover|overlay|lightbox|tooltip\w*|toast|dropdown"
        r"|share\w*|sharing|social|newsletter|subscribe|subscription|login|signin|signup|comments"
        r"|search ?(?:form|box|bar)|filters?|job ?alerts?|(?:application|apply) form|carousel|slider"
        r"|testimonials?|advert|sponsored|promo"
    ),
    ASIDE: "sidebar|aside|widget area|portlet",
    BODY: (
        rf"{_JOB} ?(?:ad )?(?:details? )?(?:description|desc|body|text)\w*|description|job ad details"
        r"|(?:entry|post|article) (?:content|body)"
    ),
    ICON: r"material (?:icons|symbols)",
    DIVIDER: "separator|divider|delimiter|middot",
    PREFORMATTED: "pre (?:line|wrap)",
    "title": rf"{_JOB} ?(?:ad |post |details? |header |info )*(?:title|titel|name|headline)",
    "organization": (
        r"(?:comp|company|employer|advertiser|organi[sz]ation|org) ?(?:name|title|link)"
        r"|(?:company|employer)$"
    ),
    "location": r"(?:job)?locations?|city|locality|place|map (?:marker|pin)|standort|ort|lieu|locatie",
    "salary": r"salary|salaries|compensation|pay|wage|gehalt|salaire|salaris|money|euro",
    "employment_type": rf"(?:{_JOB}|employment|contract|work|time) ?types?|commitment|employment",
    "remote": r"(?:workplace|remote) ?(?:types?|status)|work ?(?:mode|model|arrangement)",
    "valid_through": r"deadline|closing ?date|date closing|expiry ?date|expires|valid ?through",
    "date": "^date$",
    "posted_at": r"posted|published|(?:post|posting|publish|publication|entry|job) ?date|date ?posted",
}
_PATTERN = re.compile(
    r"\b(?:{})\b".format("|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items()))
)
# Most names are styles or hashes, and their first letters spare trying the pattern.
_OPENINGS = frozenset(re.findall(r"\b[a-z]{3}", " ".join(_ROLES.values())))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These describe a state of the page or a WordPress category, not the element: "has-sidebar", "tag-social".
_INCIDENTAL = re.compile(r"(?:has|no|with|without|is|tag|category|type|place|ng|js-has)[-_]|.*[:\[]")
_HIDING = frozenset(
    ("hidden", "hide", "d-none", "is-hidden", "ng-hide", "u-hidden", "display-none", "invisible")
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:d-(?:sm|md|lg|xl)-|(?:sm|md|lg|xl):)(?:block|flex|inline|grid|table)")
_TAG_ROLES = {
    "nav": FURNITURE,
    "footer": DOUBTFUL,
    "form": DOUBTFUL,
    "dialog": DOUBTFUL,
    "aside": ASIDE,
    "pre": PREFORMATTED,
}
_ARIA_ROLES = {
    "navigation": FURNITURE, "search": FURNITURE, "menu": FURNITURE, "contentinfo": DOUBTFUL,
    "dialog": DOUBTFUL, "alertdialog": DOUBTFUL, "complementary": ASIDE,
}  # fmt: skip
_NAMING = {
    "class", "id", "itemprop", "data-testid", "data-test", "data-test-id", "data-qa", "data-cy",
    "data-at", "data-automation-id", "data-automation", "data-ui", "data-icon", "data-careersite-propertyid",
}  # fmt: skip
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_TELLING = {"hidden", "disabled", "style", "role"}
_CAPTIONS = {"title", "alt", "aria-label"}
_CAPTIONED_TAGS = {"svg", "img", "i", "span", "li", "div"}
_CAPTIONED_FIELDS = {"location", "salary", "employment_type", "workload", "posted_at", "valid_through"}
NO_ROLES: frozenset[str] = frozenset()


def roles_of_element(tag: str, attributes: dict[str, str | None]) -> frozenset[str]:
    roles = NO_ROLES
    for name, value in attributes.items():
        if name in _NAMING:
            if value and (named := roles_of(value[:MAX_NAMES_LENGTH])):
                roles = roles | named if roles else named
        elif name in _TELLING:
            if name == "role":
                roles |= {_ARIA_ROLES[value]} if value in _ARIA_ROLES else NO_ROLES
            elif name != "style" or _NOT_DISPLAYED.search(value or ""):
                roles |= {HIDDEN}
            elif value and "space:pre" in value.replace(" ", ""):
                roles |= {PREFORMATTED}
        elif name in _CAPTIONS and tag in _CAPTIONED_TAGS and value and len(value) < 30:
            field = labels().get(fold(value))  # an icon's caption is the label that it stands for
            roles |= {field} if field in _CAPTIONED_FIELDS else NO_ROLES
    return roles | {_TAG_ROLES[tag]} if tag in _TAG_ROLES else roles


@lru_cache(maxsize=8192)
def roles_of(names: str) -> frozenset[str]:
    """The roles, and the fields, that an element's names suggest."""
    tokens = names.split()
    roles = set(chain.from_iterable(map(_roles_of_one, tokens)))
    if not _HIDING.isdisjoint(tokens) and not _SHOWN_WHEN_WIDE.search(names):
        roles.add(HIDDEN)
    return frozenset(roles)


@lru_cache(maxsize=8192)
def _roles_of_one(name: str) -> tuple[str, ...]:
    words = " ".join(_WORD.findall(name)).lower()
    if _OPENINGS.isdisjoint([word[:3] for word in words.split()]) or _INCIDENTAL.match(name):
        return ()
    return tuple(str(match.lastgroup) for match in _PATTERN.finditer(words))
