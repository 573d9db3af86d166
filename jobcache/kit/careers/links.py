"""What an address says of its page: whether it is about jobs, and whether it is one ad."""

import re
from urllib.parse import unquote, urljoin

_JOBS = (
    r"jobs?|careers?|vacanc(?:y|ies)|positions?|openings?|opportunit(?:y|ies)|postings?|requisitions?"
    r"|open.?roles|join.?(?:us|our.team|the.team)|work.?(?:with|for).?us|hiring|job.?(?:details?|offers?|ads?)"
    r"|karriere|stellen?(?:angebote?|anzeigen?|markt)?|jobangebote?|vacatures?|werken.?bij"
    r"|emplois?|offres?.d?.?emplois?|carri[eè]res?|recrutement|nous.rejoindre"
    r"|empleos?|vacantes?|trabaja.con.nosotros|lavoro|lavora.con.noi|posizioni|carriere"
    r"|vagas?|jobb|lediga.jobb|karri[aä]r|stillinger?|praca|kariera|oferty.pracy|(?:volna|volne).(?:mista|pozice)"
    r"|ofertas?.de.(?:empleo|trabajo|emprego)|trabalhe.conosco|carreiras?|carreras|offerte.di.lavoro"
    r"|posizioni.aperte|rejoignez.nous|vakansii|rekry|tyopaikat|employment|recruit(?:ment|ing)?"
    r"|jobba.hos.oss|lediga.tj[aä]nster|ledige.stillinger|avoimet.tyopaikat|arbeiten.bei.uns|work.here"
    r"|we.?a?re.hiring|help.wanted|pracuj.z.nami|karrier|kariyer|lowongan|tuyen.dung|saiyo"
)
_WORD = re.compile(rf"(?<![^\W_])(?:{_JOBS})(?![^\W\d_])", re.IGNORECASE)
_SECTION = re.compile(rf"(?:(?:all|our|open|current|offene|aktuelle|nos|onze).)?(?:{_JOBS})(?:\.\w+)?", re.I)
_NO_AD = re.compile(
    r"search|suche|page|seite|p|categor(?:y|ies)|kategorie|tags?|types?|locations?|standorte?|departments?|teams?"
    r"|people|products?|services?|leadership|contact|kontakt|impressum|imprint|values|diversity|perks"
    r"|compan(?:y|ies)|benefits|culture|about(?:.us)?|faqs?|blog|news|stories|events?|login|sign.?(?:in|up)"
    r"|apply|(?:job.)?alerts?|feed|rss|create|new|(?:life.at|why|how.we|working.at|our)\b.*"
    r"|(?:privacy|cookies?)(?:.(?:policy|notice|statement|settings))?"
    r"|talent.(?:community|pool|network)|early.careers|.*\.(?:pdf|jpe?g|png|svg|webp|css|js|xml|rss|json)",
    re.IGNORECASE,
)
_ARTICLES = re.compile(r"blog|news|stories|events?|tags?|categor(?:y|ies)|kategorie|search|suche", re.I)
_ACTION = re.compile(
    r"/(?:\w*(?:apply(?:ing)?|application(?:s|methods)?|login|tofriend)|(?:job)?search(?:jobs|results)?"
    r"|savejob|print|share|workflow)(?:[/.?]|$)",
    re.I,
)
_ID_PARAMETER = re.compile(r"(?:^|&)(?:(?:job|req|vacancy|position|posting|j)?[_-]?id|job|jk)=[\w-]+", re.I)
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?", re.IGNORECASE)
_CAREERS = re.compile(
    r"car+[eiè]+r|kar+i[eaäy]|jobba|arbeiten|work|werken|join|rejoi|con.?no|recru|hiring", re.IGNORECASE
)
_UNDER_A_COUNTRY = ("co", "com", "org", "net", "ac", "gov", "edu", "or", "ne")
_HOME = re.compile(rf"{_LOCALE.pattern}|(?:index|default|home|start)(?:\.\w+)?", re.IGNORECASE)


def resolved(base: str, link: str) -> str:
    """An absolute address, or '' for a link that is blank or broken."""
    try:
        return link and urljoin(base, link)
    except ValueError:
        return ""


def names_jobs(text: str) -> bool:
    """Whether an address or a link's text has a word such as "careers", in any of our languages."""
    return _WORD.search(unquote(text)) is not None


def is_careers_address(url: str) -> bool:
    """A site's front page or its whole careers section, as opposed to a search or one part of it."""
    _, steps, query = _parts(url)
    steps = [step for step in steps if not _HOME.fullmatch(step)]
    return not query and (not steps or _SECTION.fullmatch(steps[-1]) is not None)


def is_in_jobs_folder(url: str) -> bool:
    """Whether an address lies right under a folder such as /jobs/. One such as /careers/ holds much else."""
    steps = [step for step in _parts(url)[1] if not step.startswith("index.")]
    return len(steps) > 1 and _SECTION.fullmatch(steps[-2]) is not None and not _CAREERS.search(steps[-2])


def is_within(url: str, site_url: str) -> bool:
    """Whether an address is on a page's host, or on a subdomain of it, with or without www."""
    host, site = (_parts(address)[0].lower().removeprefix("www.") for address in (url, site_url))
    return f".{host}".endswith(f".{site}")


def site_name(url: str) -> str:
    """The "acme" of https://jobs.acme.co.uk/."""
    labels = _parts(url)[0].lower().partition(":")[0].split(".")[:-1]
    return next((label for label in reversed(labels) if label not in _UNDER_A_COUNTRY), "")


def is_home_address(url: str) -> bool:
    """A site's front page, in any of its languages."""
    _, steps, query = _parts(url)
    return not _ID_PARAMETER.search(query) and all(_HOME.fullmatch(step) for step in steps)


def is_ad_address(url: str, *, among_ads: bool = False) -> bool:
    """Whether a page is worth fetching as an ad. The page itself has the last word.

    >>> [is_ad_address(f"https://a.example/{path}") for path in ("jobs/baker", "jobs/page/2", "news/jobs")]
    [True, False, False]
    """
    host, steps, query = _parts(url.replace("#!/", "/").replace("#/", "/"))
    if len(steps) > 2 and steps[-1] == "job":  # as in /jobs/123/baker/job
        steps.pop()
    if len(steps) > 2 and steps[0] == "apply":  # as in /apply/x7Tq2/Baker
        return not _ACTION.search("/" + "/".join(steps[1:]))
    last = max((at for at, step in enumerate(steps) if _SECTION.fullmatch(step)), default=-1)
    if _ACTION.search("/" + "/".join(steps[max(last, 0) :] if last >= 0 else steps[-1:])):
        return False
    if _ID_PARAMETER.search(query):
        return among_ads or names_jobs(url)
    if among_ads and re.search(r"=[\w-]*\d", query):  # a site may give its id any name
        return True
    below = [step for step in steps[last + 1 :] if not (_LOCALE.fullmatch(step) or step.startswith("index."))]
    if not below or _ARTICLES.fullmatch(steps[0]) or any(map(_NO_AD.fullmatch, (below[0], below[-1]))):
        return False
    numbered = any(re.search(r"\d{3}", step) for step in below)
    return last >= 0 or among_ads or (numbered and names_jobs(f"{host}/{'/'.join(steps)}"))


def _parts(url: str) -> tuple[str, list[str], str]:
    address, _, query = url.partition("#")[0].partition("?")
    host, _, path = address.partition("//")[2].partition("/")
    return host, [unquote(step) for step in path.split("/") if step], query
