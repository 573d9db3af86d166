"""What a site's class names and ids say about an element. Developers write these in English everywhere."""

import re
from functools import lru_cache
from itertools import groupby

from jobcache.kit.vocabulary.pages import fold, labels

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
    r"\b(?=[a-z])(?:{})\b".format("|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items()))
)
# Most names are styles or hashes. The pattern is tried only if a word begins like one that it may open with.
_NEVER_FIRST = {
    "text",
    "body",
    "content",
    "header",
    "link",
    "title",
    "name",
    "list",
    "form",
    "box",
    "line",
    "wrap",
    "icons",
}
_STEMS = sorted(set(re.findall(r"\b[a-z]{3,}(?!\?)", " ".join(_ROLES.values()))) - _NEVER_FIRST)
_OPENINGS = {start: tuple(stems) for start, stems in groupby(_STEMS, key=lambda stem: stem[:3])}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These describe a state of the page or a WordPress category, not the element: "has-sidebar", "tag-social".
_INCIDENTAL = re.compile(r"(?:has|no|with|without|is|tag|category|type|place|ng|js-has)[-_]")
_HIDING = frozenset(
    ("hidden", "hide", "d-none", "is-hidden", "ng-hide", "u-hidden", "display-none", "invisible")
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:d-(?:sm|md|lg|xl)-|(?:sm|md|lg|xl):)(?:block|flex|inline|grid|table)")
_TAG_ROLES = {
    "nav": frozenset((FURNITURE,)),
    "aside": frozenset((ASIDE,)),
    "pre": frozenset((PREFORMATTED,)),
    **dict.fromkeys(("footer", "form", "dialog"), frozenset((DOUBTFUL,))),
}
_ARIA_ROLES = {
    "navigation": FURNITURE, "search": FURNITURE, "menu": FURNITURE, "contentinfo": DOUBTFUL,
    "dialog": DOUBTFUL, "alertdialog": DOUBTFUL, "complementary": ASIDE,
}  # fmt: skip
_NAMING = {
    "class", "id", "itemprop", "data-testid", "data-test", "data-test-id", "data-qa", "data-cy",
    "data-at", "data-automation-id", "data-automation", "data-ui", "data-icon", "data-careersite-propertyid",
}  # fmt: skip
_CAPTIONS = {"title", "alt", "aria-label"}
_CAPTIONED_TAGS = {"svg", "img", "i", "span", "li", "div"}
_CAPTIONED_FIELDS = {"location", "salary", "employment_type", "workload", "posted_at", "valid_through"}
_READ = {*_NAMING, *_CAPTIONS, "hidden", "disabled", "style", "role"}
NO_ROLES: frozenset[str] = frozenset()


def roles_of_element(tag: str, attributes: dict[str, str | None]) -> frozenset[str]:
    roles = _TAG_ROLES.get(tag, NO_ROLES)
    for name, value in attributes.items():
        if name not in _READ:
            continue
        if name in _NAMING:
            found = roles_of(value[:MAX_NAMES_LENGTH]) if value else NO_ROLES
        else:
            found = _roles_of_attribute(tag, name, value or "")
        if found:
            roles = roles | found if roles else found
    return roles


def _roles_of_attribute(tag: str, name: str, value: str) -> frozenset[str]:
    role: str | None = HIDDEN
    if name == "role":
        role = _ARIA_ROLES.get(value)
    elif name == "style":
        style = "".join(value.lower().split())
        if "display:none" not in style and "visibility:hidden" not in style:
            role = PREFORMATTED if "space:pre" in style else None
    elif name in _CAPTIONS:  # an icon's caption is the label that it stands for
        field = labels().get(fold(value)) if tag in _CAPTIONED_TAGS and len(value) < 30 else None
        role = field if field in _CAPTIONED_FIELDS else None
    return frozenset((role,)) if role else NO_ROLES


@lru_cache(maxsize=8192)
def roles_of(names: str) -> frozenset[str]:
    """The roles, and the fields, that an element's names suggest."""
    tokens = names.split()
    roles = NO_ROLES.union(*map(_roles_of_one, tokens))
    if not _HIDING.isdisjoint(tokens) and not _SHOWN_WHEN_WIDE.search(names):
        roles |= {HIDDEN}
    return roles


@lru_cache(maxsize=8192)
def _roles_of_one(name: str) -> tuple[str, ...]:
    if ":" in name or "[" in name:  # a variant of a style: "md:flex"
        return ()
    words = _WORD.findall(name)
    words = words if name.islower() else [word.lower() for word in words]
    for word in words:
        if word[:3] in _OPENINGS and word.startswith(_OPENINGS[word[:3]]) and not _INCIDENTAL.match(name):
            return tuple([str(match.lastgroup) for match in _PATTERN.finditer(" ".join(words))])
    return ()
