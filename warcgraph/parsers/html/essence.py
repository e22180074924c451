"""What the `content` digest covers of a page. A change here needs a new DIGEST_RULE_VERSION.

The parser lets no NUL into a tree, so NULs keep the parts apart.
"""

import functools
import re

from turbohtml import Document, Element, Text

from warcgraph.parsers.html.outline import Outline
from warcgraph.parsers.html.spaces import with_single_spaces

_EMBEDDING = (
    *("img", "source", "video", "audio", "track", "iframe", "frame", "object", "embed", "image"),
    *("amp-img", "amp-video", "amp-audio", "amp-iframe"),
)
# Not the formatting elements, which the parser copies into each paragraph while they are open.
_EMBEDDING_BY_ATTRIBUTE = "[data-src]:not(img,a,b,big,code,em,font,i,nobr,s,small,strike,strong,tt,u),input[src],param"
_ADDRESS = re.compile(r"src|srcset|srcdoc|data|poster|(xlink:)?href|data-(.*-)?(src|srcset|original|lazy|poster)(-.*)?")
_ADDRESS_PARAMETERS = ("movie", "src", "url", "filename")
_VISIBLE = re.compile(r"[^\s\u200b-\u200f\u2060\ufeff]")


def content_essence(document: Document, outline: Outline, status: int | None) -> bytes:
    """`document` is one that the outline was taken from."""
    redirects = [f"\0{kind} {target}" for target, kind in outline.redirects]
    sections = (
        _elements_and_text(document),
        [f"\0\0{status or 200}", *_addresses(document), *redirects],
        _scripted(document, outline),
    )
    # Apart, a section in plain ASCII is not widened to the others' characters only to be encoded again.
    joined = b"\0".join(["\0".join(parts).replace("\xa0", " ").encode() for parts in sections if parts])
    return with_single_spaces(joined, b"\t\n\f\r")


def _elements_and_text(document: Document) -> list[str]:
    parts = []
    for node in document.descendants:
        if type(node) is Element:
            parts.append(node.tag)
        elif (text := node.text) and not text.isspace():
            parts.append("")  # Tells the text "b" from the element.
            parts.append(text.strip())
    return parts


def _scripted(document: Document, outline: Outline) -> list[str]:
    if _has_visible_text(document):
        return [f"\0{script.text.strip()}" for script in outline.data_blocks]
    scripts = (element for element in outline.linking if element.tag == "script")
    parts = [f"\0{script.attr('src')} {script.text.strip()}" for script in scripts]
    return [*parts, *filter(None, (template.text.strip() for template in outline.templates))]


def _addresses(document: Document) -> list[str]:
    embedding = list(document.iter_elements(_EMBEDDING))
    parts = []
    for element in document.select(_EMBEDDING_BY_ATTRIBUTE):
        if element.tag != "param":
            embedding.append(element)
        elif (element.attr("name") or "").lower() in _ADDRESS_PARAMETERS:
            parts.append(f"\0{element.attr('value')}")
    for element in embedding:
        parts.append("\0")
        for name in sorted(filter(_is_address, element.attrs)):
            parts.append(name)
            parts.append((element.attr(name) or "").strip())
    return parts


@functools.lru_cache(maxsize=256)
def _is_address(attribute: str) -> bool:
    return bool(_ADDRESS.fullmatch(attribute))


def _has_visible_text(document: Document) -> bool:
    """The notice in an application's `noscript` is no reason to call two applications the same."""
    for node in (document.find("body") or document).descendants:
        if type(node) is Text and _VISIBLE.search(node.data) and not (node.parent or node).closest("noscript,title"):
            return True
    return False
