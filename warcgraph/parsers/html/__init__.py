"""HTML and XHTML. Two parsers build the tree; one set of rules reads it."""

from warcgraph.parsers.html.parser import HtmlParser, LxmlHtmlParser

__all__ = ["HtmlParser", "LxmlHtmlParser"]
