"""What the `content` and `bubing` digests cover of a page. A change here needs a new DIGEST_RULE_VERSION.

The parser lets no NUL into a tree, so NULs keep the parts apart.
"""

import functools
import re

import numpy as np
from turbohtml import Document, Element, Node, Text

from warcgraph.parsers.html.links import read_redirect
from warcgraph.parsers.html.outline import Outline

_EMBEDDING = (
    *("img", "source", "video", "audio", "track", "iframe", "frame", "object", "embed", "image"),
    *("amp-img", "amp-video", "amp-audio", "amp-iframe"),
)
# Not the formatting elements, which the parser copies into each paragraph while they are open.
_EMBEDDING_BY_ATTRIBUTE = "[data-src]:not(img,a,b,big,code,em,font,i,nobr,s,small,strike,strong,tt,u),input[src],param"
_ADDRESS = re.compile(r"src|srcset|srcdoc|data|poster|(xlink:)?href|data-(.*-)?(src|srcset|original|lazy|poster)(-.*)?")
_ADDRESS_PARAMETERS = ("movie", "src", "url", "filename")
_VISIBLE = re.compile(r"[^\s\u200b-\u200f\u2060\ufeff]")

_SPACE_OR_DIGITS = re.compile(r"[\s\d]+")
_TAGS_KNOWN_TO_BUBING = frozenset(
    """a abbr acronym address applet area article aside audio b base basefont bdi bdo big blockquote body br button
    canvas caption center cite code col colgroup command datalist dd del details dfn dir div dl dt em embed fieldset
    figcaption figure font footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe img input
    ins isindex kbd keygen label legend li link map mark menu meta meter nav noframes noscript object ol optgroup
    option output p param pre progress q rp rt ruby s samp script section select small source span strike strong
    style sub summary sup table tbody td textarea tfoot th thead time title tr tt u ul var video wbr""".split()  # noqa: SIM905
)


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
    return _with_single_spaces(joined)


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


def _with_single_spaces(text: bytes) -> bytes:
    for other in (b"\t", b"\n", b"\f", b"\r"):
        text = text.replace(other, b" ")
    codes = np.frombuffer(text, np.uint8)
    kept = codes != ord(" ")
    kept[1:] = kept[1:] | kept[:-1]
    return bytes(codes[kept].data)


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
        for name in _address_attributes(" ".join(element.attrs.keys())):
            parts.append(name)
            parts.append((element.attr(name) or "").strip())
    return parts


@functools.lru_cache(maxsize=256)
def _address_attributes(names: str) -> list[str]:
    return sorted(filter(_ADDRESS.fullmatch, names.split(" ")))


def _has_visible_text(document: Document) -> bool:
    """The notice in an application's `noscript` is no reason to call two applications the same."""
    for node in (document.find("body") or document).descendants:
        if type(node) is Text and _VISIBLE.search(node.data) and not (node.parent or node).closest("noscript,title"):
            return True
    return False


def bubing_essence(document: Document, status: int | None) -> bytes:
    """`document` is an intact one."""
    parts = []
    redirect = ""
    pending: list[Node | str] = [document]
    while pending:
        node = pending.pop()
        if isinstance(node, Text):
            parts.append(node.data)
        elif isinstance(node, str):
            parts.append(node)
        elif isinstance(node, Element):
            tag = node.tag
            start, end = _bubing_marks(tag)
            parts.append(start)
            pending.append(end)
            if tag in ("iframe", "frame") and (source := node.attr("src")) is not None:
                parts.append(f'"{source}"')
            elif tag == "meta" and (found := read_redirect(node)) and found[1] == "meta_location":
                redirect = found[0]
            if tag not in ("script", "style"):
                pending += reversed(node.children)
        else:
            pending += reversed(node.children)
    is_redirect = status is not None and status // 100 == 3
    return (_SPACE_OR_DIGITS.sub(" ", "".join(parts)) + (f"\0\0{redirect}" if is_redirect else "")).encode()


@functools.lru_cache(maxsize=256)
def _bubing_marks(tag: str) -> tuple[str, str]:
    # The digits of h1 to h6 must outlast the rule for numbers.
    name = tag.translate(str.maketrans("123456", "ABCDEF")) if tag in _TAGS_KNOWN_TO_BUBING else "unknown"
    return f"\0{name}\0", "\0/\0"
