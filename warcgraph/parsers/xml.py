"""Reading the XML of feeds and sitemaps, which is often not quite well-formed."""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import TYPE_CHECKING

from warcgraph.parsers.charset import decode, given_charset, guess_charset, xml_charset

if TYPE_CHECKING:
    from lxml.etree import _Element

_CHUNK_SIZE = 65_536
_NAMED_OR_BARE_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\w+;|(?:amp|lt|gt|quot|apos);)(\w{1,32};)?", re.S
)


def charset_of_xml(body: bytes, content_type: str | None) -> str:
    return given_charset(body, content_type) or xml_charset(body) or guess_charset(body)


def iter_elements(body: bytes, charset: str, names: tuple[str, ...]) -> Iterator["_Element"]:
    """The elements of these local names, each when it ends. No entity is expanded and nothing is fetched."""
    from lxml import etree

    markup = _NAMED_OR_BARE_AMPERSAND.sub(_mend_ampersand, decode(body, charset).lstrip()).encode()
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    for start in range(0, len(markup), _CHUNK_SIZE):
        parser.feed(markup[start : start + _CHUNK_SIZE])
        yield from (element for _, element in parser.read_events())
    if parser.close() is None:
        raise ValueError("the body holds no XML element")
    yield from (element for _, element in parser.read_events())


def release(element: "_Element") -> None:
    """Frees an element that has been read, and those of its name before it."""
    element.clear()
    parent, previous = element.getparent(), element.getprevious()
    if parent is not None and previous is not None and previous.tag == element.tag:
        parent.remove(previous)


def local_name(element: "_Element") -> str:
    return str(element.tag).rpartition("}")[2]


def _mend_ampersand(found: re.Match[str]) -> str:
    """libxml2 would recover from `?a=1&b=2` and from `&eacute;` by dropping text."""
    if found[0].startswith("<"):
        return found[0]
    if characters := html5.get(found[1]):
        return "".join(f"&#{ord(character)};" for character in characters)
    return f"&amp;{found[1] or ''}"
