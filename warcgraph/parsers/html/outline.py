"""Cutting a tree down to what a reader sees, and keeping hold of the rest."""

from dataclasses import dataclass

from turbohtml import Document, DocumentFragment, Element
from turbohtml.clean import strip_comments_node

from warcgraph.parsers.html.links import read_redirect

_LINKING = ("a", "area", "link", "img", "script", "iframe", "frame", "embed", "object")
_NOTABLE = "meta[http-equiv],script[type*=json i],iframe,base,title,template"
_UNSEEN = "script,style,noembed,noframes,link[rel~=stylesheet i],meta[charset],meta[http-equiv=content-type i]"


@dataclass(frozen=True, slots=True)
class Outline:
    linking: list[Element]
    """The elements that can hold a link, in page order."""
    data_blocks: list[Element]
    """Scripts that hold JSON."""
    redirects: list[tuple[str, str]]
    """The target and the kind of each meta redirect."""
    templates: list[Element]
    base: str | None
    title: str | None


def take_outline(document: Document) -> Outline:
    """Leaves `document` without scripts, styles, templates, comments and charset declarations."""
    notable = document.select(_NOTABLE)
    if templates := [element for element in notable if element.tag == "template"]:
        templates = _take_out_inert(templates)
        notable = document.select(_NOTABLE)
    redirects = [found for element in notable if element.tag == "meta" and (found := read_redirect(element))]
    linking = list(document.iter_elements((*_LINKING, "meta") if redirects else _LINKING))
    data_blocks, base, title = [], None, None
    for element in notable:
        match element.tag:
            case "script":
                data_blocks.append(element)
            case "iframe":
                element.clear()
            case "base" if base is None and not element.closest("svg,math"):
                base = element.attr("href")
            case "title" if title is None and not element.closest("svg,math"):
                title = " ".join(element.text.split())
    strip_comments_node(document.remove(_UNSEEN))
    if document.root:
        document.root.normalize()
    return Outline(linking, data_blocks, redirects, templates, base, title or None)


def _take_out_inert(templates: list[Element]) -> list[Element]:
    """A template is inert, unless it declares a shadow root, which a browser shows without scripts."""
    inert = []
    for template in templates:
        if (template.attr("shadowrootmode") or "").lower() in ("open", "closed"):
            content = template[0] if len(template) and isinstance(template[0], DocumentFragment) else template
            template.replace_with(*content.children)
        else:
            inert.append(template.extract())
    return inert
