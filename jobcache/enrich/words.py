"""Plain words from titles and names, and the seniority that a title states."""

import html
import re
import unicodedata
from functools import lru_cache

from jobcache.contract.fields import MAX_LINE_LENGTH

# From the lowest to the highest.
SENIORITIES = ("intern", "junior", "mid", "senior", "lead", "principal", "director", "executive")

_LEVEL_WORDS = {
    "intern": "intern internship trainee apprentice coop praktikant praktikantin praktikum werkstudent "
    "werkstudentin azubi ausbildung stage stagiair stagiaire alternance alternant becario practicas estagio "
    "estagiario tirocinio stagista staz praktyki internships afstudeerstage afstudeeropdracht "
    "meewerkstage stageopdracht werkstudierende auszubildende auszubildender apprenti apprenticeship",
    "junior": "junior jr entry graduate grad starter absolvent debutant berufseinsteiger "
    "mlodszy młodszy młodsza",
    "mid": "medior mid intermediate pleno confirme",
    "senior": "senior sr snr starszy starsza",
    "lead": "lead teamlead teamleiter teamleiterin teamleitung teamleider",
    "principal": "principal distinguished",
    "director": "director head direktor directeur directrice directora direttore diretor",
    "executive": "chief vp svp evp president ceo cto cfo coo cio cmo geschaftsfuhrer",
}
LEVELS = {word: level for level, words in _LEVEL_WORDS.items() for word in words.split()}

_ACCENTS = re.compile(r"[\u0300-\u036f'’]")
_WORD = re.compile(r"[^\W_]+[+#]*")
_TITLE_NOISE = re.compile(
    r"""\b[mfwhvdx](\s?[/|]\s?[mfwhvdx]){1,3}\b | \ball\ genders?\b | [*:/_]-?in\b | \bfull[-\ ]time\b
    # A feminine ending: "Chargé(e)", "Cuoco/a"
    | (?<=\w\w\w) [(/·] -? (?:[ae]|[eè]re|[nls]e|euse|t?rice|ve|in|ka|czka|ster) \b (?![-']) \)?
    | \b\d[-–\d.,\ ]{0,12}(%|(fte|h|hrs|hours|uur|u|std)\b)  # the workload
    | (\b(job|req)\ ?id|(\b(jo|job|req)\ ?)?\#)\W{0,3}\w*\d\w*""",
    re.VERBOSE | re.IGNORECASE,
)


@lru_cache(maxsize=1_000)  # grouping and coding both ask
def bare_title(title: str) -> str:
    """A title without its gender marks, workload and reference number.

    >>> bare_title("Koch (m/w/d) 80-100%"), bare_title("Chargé(e) de paie H/F")
    ('Koch', 'Chargé de paie')
    """
    return " ".join(re.sub(r"\(\W*?\)", " ", _TITLE_NOISE.sub(" ", title[:MAX_LINE_LENGTH])).split())


def words(text: str) -> list[str]:
    """A text's words, without case or accents.

    >>> words("Développeur C++ &amp; C#")
    ['developpeur', 'c++', 'c#']
    """
    if text.isascii() and "&" not in text:
        return _WORD.findall(text.lower().replace("'", ""))
    return _WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", html.unescape(text).casefold())))
