"""What the `content` and `bubing` digests cover of a page. A change here needs a new DIGEST_RULE_VERSION.

The parser lets no NUL into a tree, so NULs keep the parts apart.
"""

import functools
import re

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
_AS_SPACE = bytes.maketrans(b"\t\n\f\r", b"    ")
_VISIBLE = re.compile(r"[^\s\u200b-\u200f\u2060\ufeff]")
_SPACES = re.compile(b"  +")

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
    parts = []
    for node in document.descendants:
        if type(node) is Element:
            parts.append(node.tag)
        elif text := node.text.strip():
            parts.append("")  # Tells the text "b" from the element.
            parts.append(text)
    parts.append(f"\0\0{status or 200}")
    parts += _addresses(document)
    parts += [f"\0{found[1]} {found[0]}" for found in map(read_redirect, outline.directives) if found]
    if _has_visible_text(document):
        parts += [f"\0{script.text.strip()}" for script in outline.data_blocks]
    else:
        scripts = (element for element in outline.linking if element.tag == "script")
        parts += [f"\0{script.attr('src')} {script.text.strip()}" for script in scripts]
        parts += filter(None, (template.text.strip() for template in outline.templates))
    # On bytes, this takes less than half the time of `str.split` and `join`.
    joined = "\0".join(parts).replace("\xa0", " ").encode()
    return _SPACES.sub(b" ", joined.translate(_AS_SPACE))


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
        for name in _address_attributes(tuple(element.attrs)):
            parts.append(name)
            parts.append((element.attr(name) or "").strip())
    return parts


@functools.lru_cache(maxsize=256)
def _address_attributes(names: tuple[str, ...]) -> list[str]:
    return sorted(filter(_ADDRESS.fullmatch, names))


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
