"""Jobs that have no page of their own, as they stand one after another on a careers page.

Each gets the page's address with a route made from its title, such as `/careers#!job=night-baker`.
"""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote, unquote

from jobcache.contract import TaskFailure
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.careers.lists import is_document, is_job_title
from jobcache.kit.html.document import Document, Posting
from jobcache.kit.html.layout import MAX_LINES, Layout, Line, is_section
from jobcache.kit.page.body import body_of, is_apply_control
from jobcache.kit.page.reader import fill_from_page
from jobcache.kit.page.schema import read_job_posting
from jobcache.kit.page.state import postings_in_state
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import Title
from jobcache.kit.vocabulary import fold
from jobcache.kit.vocabulary.pages import is_generic, is_one_of, labels, mentions, word_key, words

ROUTE = "#!job="
MIN_LENGTH = 120  # characters. With less, a title is only a teaser.
MIN_SENTENCE = 30  # enough, beside a way to apply
MAX_TITLE_LENGTH = 120

_DIALOGS = 'dialog, [role="dialog"], .modal, div[class*="popup" i], div[class*="dropdown" i]'


class Block(NamedTuple):
    """A job's title, and the lines of the page's layout that belong to it."""

    title: Line
    lines: list[Line]
    is_in_dialog: bool = False


def inline_jobs(page: Document) -> dict[str, Block | Posting]:
    """The page's jobs by their address. What the page shows comes before what only its data holds."""
    jobs: list[tuple[str, str, Block | Posting]] = [
        (_unlabelled(block.title), block.lines[0].text, block) for block in _own_blocks(page)
    ]
    postings = page.job_postings if len(page.job_postings) > 1 or jobs else postings_in_state(page)
    if len(postings) > len(jobs) or len(page.job_postings) == len(jobs):
        ads = [(read_job_posting(*posting), posting) for posting in postings]
        whole = {
            (ad.get("title"), ad.get("location") or ""): at for ad, at in ads if "description_html" in ad
        }
        jobs = [(title, place, posting) for (title, place), posting in whole.items() if title] or jobs
    titles, taken = Counter(_slug(title) for title, _, _ in jobs), Counter[str]()
    found = {}
    for title, detail, job in jobs:
        # Two jobs of one title are told apart by what follows it, which is usually the place.
        slug = _slug(title) if titles[_slug(title)] == 1 else _slug(f"{title} {detail[:40]}")
        taken[slug] += 1
        slug += f"-{taken[slug]}" if taken[slug] > 1 else ""
        found[page.url.partition("#")[0] + ROUTE + quote(slug)] = job
    return found


def read_inline(page: Document, url: str, jobs: dict[str, Block | Posting]) -> ParsedAd | None:
    """The ad that an address from `inline_jobs` stands for. None if the page no longer has it."""
    wanted = unquote(url.partition(ROUTE)[2])
    job = next((job for address, job in jobs.items() if unquote(address.partition(ROUTE)[2]) == wanted), None)
    if job is None:
        return None
    if isinstance(job, Posting):
        ad = read_job_posting(*job)
    else:
        ad, layout = ParsedAd(), Layout(page.tree, trusting=not job.is_in_dialog)
        own = {line.index for line in (job.title, *job.lines)}
        for line in layout.lines:
            line.dropped, line.hidden, line.aside = line.index not in own, False, False
        heading = layout.lines[job.title.index]
        title = Title(_unlabelled(heading).rstrip(" +:"), heading, heading.evidence)
        body = body_of(layout, [layout.lines[line.index] for line in job.lines])
        fill_from_page(ad, page, title, body, Summary(page, layout, title, body))
    # The page's own addresses would join all its jobs into one.
    ad.drop("canonical_url")
    ad.set("resolved_url", url)
    return ad


def _unlabelled(title: Line) -> str:
    """The "Baker" of "Position: Baker"."""
    label, _, value = title.text.partition(":")
    return value.strip() if value.strip() and labels().get(word_key(label)) == "title" else title.text


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[\w+#]+", fold(text).rstrip(" +")))[:100]


def _own_blocks(page: Document) -> list[Block]:
    """The jobs in the page's flow or, with their whole texts, in the dialogs that their cards open."""
    layout = Layout(page.tree)
    in_flow = _blocks(layout, [line for line in layout.lines if not line.dropped or line.hidden])
    if not page.css_first(_DIALOGS):
        return in_flow
    layout, dialogs = Layout(page.tree, trusting=False), {node.mem_id for node in page.css(_DIALOGS)}
    inside = [line for line in layout.lines if any(box.node.mem_id in dialogs for box in line.box.lineage())]
    in_dialogs = [block._replace(is_in_dialog=True) for block in _blocks(layout, inside)]
    return in_dialogs if len(in_dialogs) >= len(in_flow) else in_flow


def _blocks(layout: Layout, shown: list[Line]) -> list[Block]:
    """Titles are lines of one style, most of which name a job, and each of which has an ad under it."""
    styles: dict[tuple[object, ...], list[Line]] = defaultdict(list)
    for line in filter(_may_be_title, shown):
        style = (line.box.node.attributes.get("class") or "").partition(" ")[0]
        styles[line.box.tag, line.heading, line.runs[0].emphasis, line.is_link, style].append(line)
    styles["labelled",] = [
        line
        for above, line in pairwise(shown)
        if labels().get(above.folded) == "title" or _unlabelled(line) != line.text
    ]
    best: list[Block] = []
    for titles in styles.values():
        if any(is_job_title(line.folded) for line in titles):
            blocks = [block for block in _parted(shown, titles) if _has_text(block)]
            # Beside an ad, a job's title in the same style needs no more proof.
            ads = [block for block in blocks if _is_ad(block)]
            blocks = [block for block in blocks if block in ads or (ads and is_job_title(block.title.folded))]
            named = sum(is_job_title(block.title.folded) for block in blocks)
            if 2 * named >= len(blocks) > len(best):
                best = blocks
    if (
        len(best) > 1 and len(layout.lines) >= MAX_LINES
    ):  # the jobs that were cut off must not pass for closed
        raise TaskFailure("too_large", f"The page's jobs fill more than {MAX_LINES:,} lines.")
    return best


def _may_be_title(line: Line) -> bool:
    if not 3 < len(line.text) < MAX_TITLE_LENGTH or line.text[-1] in ".,;!?" or line.folded in labels():
        return False
    if line.is_link and any(run.href and not run.href.startswith(("#", "javascript:")) for run in line.runs):
        return False
    if is_one_of("sections", line.folded.rpartition(" ")[2]):  # "Baker: requirements" is a part of one ad
        return False
    is_bold = all(run.emphasis == "strong" or run.text.isspace() for run in line.runs)
    stands_out = line.heading or line.is_link or is_bold or line.box.tag in ("summary", "dt", "div", "header")
    is_label = line.text.partition(":")[2].strip() and word_key(line.text.partition(":")[0]) in labels()
    return bool(stands_out) and not (
        is_label or is_section(line) or is_generic(line.folded) or is_apply_control(line)
    )


def _parted(shown: list[Line], titles: list[Line]) -> list[Block]:
    """Each title's lines end at the next title, or with the box or the section that it opens."""
    titles = [line for line in titles if line.heading or is_job_title(line.folded)]
    places = {line.index: at for at, line in enumerate(shown)}
    blocks: list[Block] = []
    for title, following in zip(titles, [*titles[1:], None], strict=True):
        end = following.index if following else shown[-1].index + 1
        boxes = (box for box in title.box.lineage() if box.end - title.index > 1)
        # A header holds the title and its tags, so the job's box is the first that has some prose too.
        for box in boxes:
            inside = shown[places[title.index] + 1 : places[title.index] + 1 + box.end - title.index]
            own = Block(title, [line for line in inside if line.index < box.end])
            if sum(len(line.text) for line in own.lines) >= MIN_LENGTH or _is_brief_ad(own):
                end = min(end, box.end)
                break
        lines = []
        for line in shown[places[title.index] + 1 :]:
            is_next_part = 0 < line.heading < title.heading and not is_section(line)
            if line.index >= end or is_next_part:
                break
            lines.append(line)
        if blocks and _continues(blocks[-1], Block(title, lines)):
            blocks[-1].lines.extend(lines)
        else:
            blocks.append(Block(title, lines))
    return blocks


def _continues(above: Block, block: Block) -> bool:
    """An ad may repeat its title over each of its parts. A second job of that title repeats the parts too."""
    before, after = ({line.folded for line in each.lines if is_section(line)} for each in (above, block))
    return above.title.folded == block.title.folded and bool(after) and before.isdisjoint(after)


def _has_text(block: Block) -> bool:
    length = sum(len(line.text) for line in block.lines if not line.is_link)
    return (length >= MIN_LENGTH or _is_brief_ad(block)) and not mentions("unsolicited", block.title.folded)


def _is_brief_ad(block: Block) -> bool:
    """A job's title, a sentence, and a link to apply by mail or to the job's description in a document."""
    has_sentence = any(len(line.text) - line.linked >= MIN_SENTENCE for line in block.lines)
    links = ((line, run.href) for line in block.lines for run in line.runs if run.href)
    leads_on = any(
        is_document(href) or (href.startswith("mailto:") and is_apply_control(line)) for line, href in links
    )
    return has_sentence and leads_on and is_job_title(block.title.folded)


def _is_ad(block: Block) -> bool:
    """Unlike a colleague's portrait or a perk, a job asks for something, or can be applied to."""
    prose = [line for line in block.lines if not line.is_link]
    demands = sum(is_section(line) and not mentions("perks", line.folded) for line in prose)
    if not is_job_title(block.title.folded):
        return demands > 1 and not mentions("slogans+many_jobs+perks", block.title.folded)
    pitches = sum(len(words("pitches").find(word_key(line.text))) for line in prose)
    can_apply = any(is_apply_control(line) or "@" in line.text for line in block.lines)
    has_bullets = sum(line.box.tag == "li" for line in prose) > 1
    return demands > 0 or _is_brief_ad(block) or min(pitches, 3) + 2 * can_apply + has_bullets > 2
