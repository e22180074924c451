"""What a watcher looks for: a CSS selector or an XPath expression, checked when it is made."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import turbohtml

from warcgraph.errors import UsageError

_STRING = r""""[^"]*"|'[^']*'"""
_NAME = r"[^\W\d][\w.-]*"
_OPERATORS = ("and", "or", "div", "mod")
_HINTS = {
    r"::text": "leave out ::text, as text is the default",
    r"::attr|\w@": 'an attribute is written as { select = "a", attribute = "href" }',
    r"^\s*[>+~]": "start it with :scope",
    r"/|^\w+\(": "give XPath under the key xpath, or as XPath(...)",
}


@dataclass(frozen=True, slots=True)
class Css:
    selector: str

    def __post_init__(self) -> None:
        try:
            self.search(turbohtml.Element("p"))
        except (ValueError, TypeError, RecursionError) as error:
            hint = next((f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, str(self.selector))), "")
            raise UsageError(f"{error}{hint}") from error

    def search(self, root: turbohtml.Node) -> Sequence[turbohtml.Node]:
        return root.select(self.selector)

    def describe(self) -> dict[str, str]:
        return {"select": self.selector}


@dataclass(frozen=True, slots=True)
class XPath:
    """XPath 1.0, with `own-text()` for the text directly inside an element."""

    expression: str

    def __post_init__(self) -> None:
        try:
            _check(self.expression)
        except (ValueError, TypeError, RecursionError, re.error) as error:
            raise UsageError(f"invalid XPath {self.expression!r}: {error}") from error

    def search(self, root: turbohtml.Node) -> Sequence[turbohtml.Node]:
        """Strings, numbers and truth values come as text nodes."""
        found = _compile(self.expression)(root)
        if not isinstance(found, list):
            return [turbohtml.Text(found if isinstance(found, str) else str(found).lower().removesuffix(".0"))]
        return [turbohtml.Text(each) if isinstance(each, str) else each for each in found]

    def describe(self) -> dict[str, str]:
        return {"xpath": self.expression}


def read_selector(value: object) -> Css | XPath:
    """Text that starts as only a path can (`/`, `./`, `../`, `(`, `@`) is XPath, and any other is CSS."""
    if isinstance(value, Css | XPath):
        return value
    if not isinstance(value, str):
        raise UsageError(f"expected a CSS selector, an XPath or a NodeFilter, not {value!r}")
    return _selector_of(value)


@functools.lru_cache(maxsize=1024)
def _selector_of(text: str) -> Css | XPath:
    return XPath(text) if re.match(r"\s*(\.{0,2}/|[(@])", text) else Css(text)


def own_text(node: turbohtml.Node) -> str:
    """As in TinySpider: the text and comments directly inside `node`, each trimmed, joined with nothing between."""
    kinds = turbohtml.Text | turbohtml.Comment | turbohtml.CData
    return "".join(child.data.strip() for child in node if isinstance(child, kinds))


@functools.lru_cache(maxsize=1024)
def _compile(expression: str) -> Callable[[turbohtml.Node], list[turbohtml.Node | str] | float | bool | str]:
    return turbohtml.XPath(expression, extensions={(None, "own-text"): lambda call: own_text(call.context_node)})


@functools.lru_cache(maxsize=1024)
def _check(expression: str) -> None:
    probe = turbohtml.parse("<p id=a>b<b>c").select("p")[0]
    _compile(expression)(probe)
    # An unknown function or variable raises only when a page reaches it, so each is tried by itself.
    for part in _inner_expressions(expression):
        _compile(part)(probe)


def _inner_expressions(expression: str) -> Iterator[str]:
    """The predicates, calls, variables and prefixed names of an expression that parses."""
    starts = []
    for token in re.finditer(rf"{_STRING}|(\$?{_NAME}(?::(?:{_NAME}|\*))?)(\s*\()?|[][()]", expression):
        name, opens_call = token.groups()
        if opens_call:
            starts.append(token.end() - 1 if name in _OPERATORS else token.start())
        elif name and ("$" in name or ":" in name):
            yield name
        elif token[0] in ("[", "("):
            starts.append(token.start())
        elif token[0] == "]":
            yield expression[starts.pop() + 1 : token.start()]
        elif token[0] == ")":
            yield expression[starts.pop() : token.end()]
