"""The text that a reader sees."""

from collections.abc import Iterable

from turbohtml import Document, Element, Text

BLOCKS = (
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd", "details", "dialog"),
    *("dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"),
    *("h6", "header", "hgroup", "hr", "legend", "li", "listing", "main", "menu", "nav", "ol", "optgroup", "option"),
    *("p", "plaintext", "pre", "search", "section", "select", "summary", "table", "td", "textarea", "th", "title"),
    *("tr", "ul", "xmp"),
)
# The parser lets no NUL into a tree, and `str.split` takes this one for white space.
_BOUNDARY = "\x1e"


def separate(blocks: Iterable[Element]) -> None:
    """Puts white space around each block, so that its words are not glued to those beside it."""
    for block in blocks:
        block.insert_before(Text(_BOUNDARY))
        block.insert_after(Text(_BOUNDARY))


def visible_text(document: Document) -> str:
    """A line for each block, the title first, with white space collapsed."""
    separate(list(document.iter_elements(BLOCKS)))
    lines = filter(None, map(str.split, document.text.split(_BOUNDARY)))
    return "\n".join(map(" ".join, lines))
