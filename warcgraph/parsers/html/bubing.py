"""What the `bubing` digest covers of a page. A change here needs a new DIGEST_RULE_VERSION."""

import functools
import re

from turbohtml import Document, Element, Node, Text

from warcgraph.parsers.html.links import read_redirect
from warcgraph.parsers.html.spaces import with_single_spaces

_SPACE_OR_DIGIT = re.compile(r"[\s\d]")
_ASCII = bytes(range(128))
_SPACES_AND_DIGITS_IN_ASCII = "".join(_SPACE_OR_DIGIT.findall(_ASCII.decode())).encode()
_TAGS_KNOWN_TO_BUBING = frozenset(
    """a abbr acronym address applet area article aside audio b base basefont bdi bdo big blockquote body br button
    canvas caption center cite code col colgroup command datalist dd del details dfn dir div dl dt em embed fieldset
    figcaption figure font footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe img input
    ins isindex kbd keygen label legend li link map mark menu meta meter nav noframes noscript object ol optgroup
    option output p param pre progress q rp rt ruby s samp script section select small source span strike strong
    style sub summary sup table tbody td textarea tfoot th thead time title tr tt u ul var video wbr""".split()  # noqa: SIM905
)


def bubing_essence(document: Document, status: int | None) -> bytes:
    """`document` is an intact one."""
    parts = []
    redirect = ""
    pending: list[Node | str] = [document]
    while pending:
        node = pending.pop()
        if type(node) is Text:
            parts.append(node.data)
        elif type(node) is str:
            parts.append(node)
        elif type(node) is Element:
            tag = node.tag
            start, end = _marks(tag)
            parts.append(start)
            pending.append(end)
            if tag in ("iframe", "frame") and (source := node.attr("src")) is not None:
                parts.append(f'"{source}"')
            elif tag == "meta" and (found := read_redirect(node)) and found[1] == "meta_location":
                redirect = found[0]
            if tag not in ("script", "style"):
                pending += reversed(node.children)
        elif isinstance(node, Node):
            pending += reversed(node.children)
    is_redirect = status is not None and status // 100 == 3
    return _without_numbers("".join(parts)) + (f"\0\0{redirect}" if is_redirect else "").encode()


def _without_numbers(text: str) -> bytes:
    """Each run of digits and white space becomes one space."""
    outside_ascii = "".join(set(text.encode().translate(None, _ASCII).decode()))
    if rare := sorted(_SPACE_OR_DIGIT.findall(outside_ascii)):
        text = re.sub(f"[{''.join(rare)}]", " ", text)
    return with_single_spaces(text.encode(), _SPACES_AND_DIGITS_IN_ASCII)


@functools.lru_cache(maxsize=256)
def _marks(tag: str) -> tuple[str, str]:
    # The digits of h1 to h6 must outlast the rule for numbers.
    name = tag.translate(str.maketrans("123456", "ABCDEF")) if tag in _TAGS_KNOWN_TO_BUBING else "unknown"
    return f"\0{name}\0", "\0/\0"
