"""Trying the addresses at which an employer's board is likely to be, the likeliest first."""

import re
from dataclasses import dataclass, field

from jobcache.contract import BadInput, Env, TaskFailure
from jobcache.kit.base.board import BoardAdapter
from jobcache.kit.careers.boards import Board, families
from jobcache.kit.careers.employer import Employer
from jobcache.kit.careers.owners import Owner, owner_of, proof_of
from jobcache.kit.page.names import core_of, without_careers
from jobcache.kit.vocabulary import fold

MAX_GUESSES = 70

# Roughly how many employers each system has, against the largest. These only set the order of the tries.
_SHARES = {"greenhouse": 1.0, "ashby": 0.7, "lever": 0.6}
_SMALLER_SHARE = 0.04
_SUFFIXES = {
    "careers": 0.04, "inc": 0.04, "jobs": 0.03, "hq": 0.02, "ai": 0.02, "labs": 0.02, "llc": 0.015,
    "technologies": 0.015, "usa": 0.015, "us": 0.015, "group": 0.015, "global": 0.015, "-ai": 0.015,
}  # fmt: skip
# What follows one of these in a name is a remark: "Acme (UK)", "Acme, part of Globex".
_PARTS = re.compile(r" [-–|] |[,/(:]")


@dataclass
class Guessed:
    """The boards that proved to be an employer's, and why. With none, `why` says what was found instead."""

    boards: list[Board] = field(default_factory=list)
    why: str = ""
    code: str = "not_found"


def guess_boards(employer: Employer, env: Env, among: list[BoardAdapter] | None = None) -> Guessed:
    """Once a board is found, only its slug is tried further, to see whether a namesake has it elsewhere."""
    named = among or [family for family in families() if family.named_board]
    slugs = _slugs(employer)
    guesses = [(slug, family) for slug in slugs for family in named if _can_have(family, slug)]
    guesses.sort(key=lambda guess: -slugs[guess[0]] * _SHARES.get(guess[1].id, _SMALLER_SHARE))
    matches: list[tuple[Board, Owner, str]] = []
    strangers: list[str] = []
    failures: dict[str, TaskFailure] = {}
    for slug, family in guesses[:MAX_GUESSES]:
        # A namesake is looked for on the large systems and, with no domain to go by, on all but the slow.
        is_worth_it = family.id in _SHARES or (not employer.domain and family.requests_per_minute >= 30)
        is_rival = matches and slug == matches[0][0].slug and is_worth_it
        if (any(owner.titles for _, owner, _ in matches) and not is_rival) or family.id in failures:
            continue
        board = Board(family, family.named_board.format(slug), slug)
        try:
            owner = owner_of(board, board.first_page(env), env)
        except TaskFailure as failure:
            if failure.code in ("rate_limited", "timeout", "server_error", "declined"):
                failures[family.id] = failure
            continue
        if proof := proof_of(employer, owner):
            matches.append((board, owner, proof))
        elif owner.names or owner.titles:
            whose = f"is “{owner.names[0]}”" if owner.names else "does not say whose it is"
            strangers.append(f"{board.url} {whose}" + (f" of {owner.website}" if owner.website else ""))
    if matches:
        return _one_firm(employer, [match for match in matches if match[1].titles] or matches[:1])
    why = f"No board on {len(named)} systems proved to be this employer's"
    why += f": {'; '.join(strangers[:3])}." if strangers else "."
    if first := next(iter(failures.values()), None):
        return Guessed([], f"{why} One system could not be asked: {first}", first.code)
    return Guessed([], why)


def _can_have(family: BoardAdapter, slug: str) -> bool:
    """A system that allows no dot in a slug would read "acme.io" as another board, "acme"."""
    try:
        at = family.locate(family.named_board.format(slug))
    except BadInput:
        return False
    return at is not None and at.board == slug


def _one_firm(employer: Employer, matches: list[tuple[Board, Owner, str]]) -> Guessed:
    """Boards that the domain vouches for beat those that only share the name."""
    vouched = [match for match in matches if employer.domain and employer.domain in match[2]]
    board, owner, proof = (vouched or matches)[0]
    same = [other for other, its_owner, _ in matches if other is board or owner.is_same_as(its_owner)]
    if len(same) < len(matches) and not vouched:
        urls = " and ".join(other.url for other, _, _ in matches)
        why = (
            f"The name matches boards that may be different firms': {urls}. Name the right one as the source."
        )
        return Guessed([], why, "ambiguous")
    return Guessed(same, f"{board.url} was tried by name, and {proof}.")


def _slugs(employer: Employer) -> dict[str, float]:
    """The names that the employer may have in an address, each with a rough chance."""
    name = fold(without_careers(employer.name)).replace("'", "")
    whole = re.findall(r"[a-z0-9]+", name)
    core = re.findall(
        r"[a-z0-9]+", fold(core_of(_PARTS.split(without_careers(employer.name))[0])).replace("'", "")
    )
    site, joined = employer.site_name, "".join(core)
    ending = employer.domain.rpartition(".")[2]
    chances = [
        (joined, 1.0),
        (site.replace("-", ""), 0.5),
        ("-".join(core), 0.3),
        ("".join(whole), 0.25),
        (site, 0.2),
        (re.sub(r"\.\w+$", "", name) if re.fullmatch(r"\w+\.\w+", name) else "", 0.3),
        (core[0] if core and len(core[0]) > 2 else "", 0.15),
        ("-".join(whole), 0.08),
        (name if re.fullmatch(r"\w+\.\w+", name) else "", 0.3),
        ("".join(word[0] for word in core) if len(core) > 2 else "", 0.03),
        (joined and f"the{joined}", 0.015),
        ("".join(core[:2]), 0.05),
        ("and".join(core) if "&" in name and len(core) == 2 else "", 0.1),
        (f"{site}{ending}" if site and ending != "com" else "", 0.05),
        (f"{site}.{ending}" if site and ending != "com" else "", 0.02),
        *(
            (stem + suffix, 0.015)
            for stem in (site, *core[:1])
            if stem
            for suffix in ("careers", "jobs", "inc", "tech")
        ),
        *((joined and joined + suffix, chance) for suffix, chance in _SUFFIXES.items()),
    ]
    return {slug: chance for slug, chance in sorted(chances, key=lambda entry: entry[1]) if slug}
