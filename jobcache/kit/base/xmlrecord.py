"""One XML record as plain values, mended where sources commonly break it."""

import html
import re
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

MAX_DEPTH = 20

CDATA = r"<!\[CDATA\[(?:[^\]]++|\](?!\]>))*+(?:\]\]>|\Z)"
_FLAW = re.compile(rf"({CDATA})|</?>|&(?:#?\w{{1,30}};)?|<(?![\w/!?])")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MARKUP = re.compile(
    rf"{CDATA}|<((?:\w++:)?(?:description|content|encoded|summary|Job-Description|title(?=[^<>]*xhtml)))"
    r"(\s[^<>]*+)?(?<!/)>"
)


def parse_record(xml: str, prefix: str) -> Any:
    """Parse one record, or give None if it is beyond mending. Keys lose the root's namespace `prefix`."""
    xml = _quote_markup(xml)
    try:
        return _value(_tree(xml), prefix)
    except expat.ExpatError:
        try:
            return _value(_tree(_CONTROL.sub("", _FLAW.sub(_mend, xml))), prefix)
        except expat.ExpatError:
            return None


def bare_name(tag: str) -> str:
    """A tag without what publishers vary: its prefix, its case and its joints.

    >>> bare_name("job:Company_Name")
    'companyname'
    """
    return tag.rpartition(":")[2].lower().replace("_", "").replace("-", "")


def _tree(xml: str) -> Element:
    # Use expat without namespaces, as a record alone lacks their declarations.
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(xml, True)
    return builder.close()


def _quote_markup(xml: str) -> str:
    """Make text of HTML that stands bare in a description, as in Atom's `xhtml`."""
    parts, done, position = [], 0, 0
    while start := _MARKUP.search(xml, position):
        position = start.end()
        if start[1]:
            if (end := xml.find(f"</{start[1]}>", position)) < 0:
                break
            inner = xml[position:end]
            if "<" in inner and "<![CDATA[" not in inner:
                parts += [xml[done:position], html.escape(inner, quote=False)]
                done = end
            position = end
    return "".join([*parts, xml[done:]])


def _mend(flaw: re.Match[str]) -> str:
    """Drop nameless tags, read HTML's entities, and escape a stray `&` or `<`."""
    return flaw[1] or ("" if flaw[0].endswith(">") else html.escape(html.unescape(flaw[0])))


def _value(element: Element, prefix: str, depth: int = 0) -> Any:
    text = (element.text or "").strip()
    if not (len(element) or element.attrib) or depth == MAX_DEPTH:
        return text
    children: dict[str, list[Any]] = {}
    for child in element:
        children.setdefault(child.tag.removeprefix(prefix), []).append(_value(child, prefix, depth + 1))
    return {
        **{f"@{name}": value for name, value in element.items()},
        **{name: values if values[1:] else values[0] for name, values in children.items()},
        "#text": text,
    }
