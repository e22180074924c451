"""The text that a reader sees."""

from collections.abc import Iterable

from turbohtml import Document, Element, Namespace, Text

BLOCKS = (
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd", "details", "dialog"),
    *("dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"),
    *("h6", "header", "hgroup", "hr", "legend", "li", "listing", "main", "menu", "nav", "ol", "optgroup", "option"),
    *("p", "plaintext", "pre", "search", "section", "select", "summary", "table", "td", "textarea", "th", "title"),
    *("tr", "ul", "xmp"),
)
_TO_RENAME = tuple({*BLOCKS, "head", "text"} - {"div", "p", "br"})


def separate(blocks: Iterable[Element]) -> None:
    """Puts a space around each block, so that its words are not glued to those beside it."""
    for block in blocks:
        block.insert_before(Text(" "))
        block.insert_after(Text(" "))


def visible_text(document: Document) -> str:
    """A line for each block, the title first, with white space collapsed. Changes the tree, but not its links."""
    # As plain blocks, lists get no bullets from `to_text`, and tables no padding.
    for element in list(document.iter_elements(_TO_RENAME)):
        if element.namespace is Namespace.HTML:
            element.tag = "div"
        else:
            separate([element])
    return "\n".join(map(" ".join, filter(None, map(str.split, document.to_text().split("\n")))))
