"""Stable chunks. Each is cut from one paragraph, so an edit changes no chunk outside its own paragraph."""

import re
from collections.abc import Iterator

MIN_LENGTH = 80  # a shorter paragraph is a heading or a label
MAX_LENGTH = 500  # about the 128 tokens that the models read

_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_UP_TO_A_BREAK = re.compile(r".*(?:[.!?]\s|[。\n])|.*\s", re.DOTALL)


def chunks(text: str) -> list[tuple[int, int]]:
    """The start and end of each chunk. A text with no long paragraph is taken whole."""
    paragraphs = [found.span() for found in _PARAGRAPH.finditer(text) if len(found[0]) >= MIN_LENGTH]
    return [piece for span in paragraphs or [(0, len(text))] for piece in _pieces(text, *span)]


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > MAX_LENGTH:
        found = _UP_TO_A_BREAK.match(text, start + MIN_LENGTH, start + MAX_LENGTH)
        cut = found.end() if found else start + MAX_LENGTH
        yield start, cut
        start = cut
    if text[start:end].strip():
        yield start, end
