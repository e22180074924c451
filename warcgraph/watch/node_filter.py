"""TinySpider's node filter, as a way to write an XPath expression."""

import re
from collections.abc import Iterable, Mapping

from warcgraph.errors import UsageError
from warcgraph.watch.selector import XPath

Strings = str | Iterable[str]


class NodeFilter(XPath):
    """Elements called `name`, the search's root included, that meet every condition given.

    Names match in any letter case. Values and text match exactly, and text is the element's own text.
    """

    __slots__ = ()

    def __init__(
        self,
        name: str,
        *,
        with_values: Mapping[str, str] | None = None,
        without_values: Mapping[str, str] | None = None,
        with_attributes: Strings = (),
        without_attributes: Strings = (),
        with_any_attribute: Strings = (),
        with_text: Strings = (),
        without_text: Strings = (),
        with_children: Strings = (),
        without_children: Strings = (),
        with_any_child: Strings = (),
        with_ancestors: Strings = (),
        without_ancestors: Strings = (),
    ) -> None:
        all_of = [
            *_values(with_values),
            *_steps("attribute", with_attributes),
            *_steps("child", with_children),
            *_steps("ancestor", with_ancestors),
            " or ".join(_steps("attribute", with_any_attribute)),
            " or ".join(_steps("child", with_any_child)),
            *_texts(with_text),
        ]
        none_of = [
            *_values(without_values),
            *_steps("attribute", without_attributes),
            *_steps("child", without_children),
            *_steps("ancestor", without_ancestors),
            *_texts(without_text),
        ]
        tests = [*filter(None, all_of), *(f"not({test})" for test in none_of)]
        super().__init__(_step("descendant-or-self", name) + "".join(f"[{test}]" for test in tests))


def _values(values: Mapping[str, str] | None) -> list[str]:
    return [f"{_step('attribute', name)} = {_literal(value)}" for name, value in (values or {}).items()]


def _texts(texts: Strings) -> list[str]:
    return [f"contains(own-text(), {_literal(text)})" for text in _listed(texts)]


def _steps(axis: str, names: Strings) -> list[str]:
    return [_step(axis, name) for name in _listed(names) if name.strip()]


def _step(axis: str, name: str) -> str:
    name = name.strip()
    if not name or re.search(r"[\s/>]", name):
        raise UsageError(f"a NodeFilter takes the names of elements and attributes, not {name!r}")
    # The parser writes names in lower case, but for some of SVG's (viewBox), which the slower test finds as well.
    if re.fullmatch("[a-z][a-z0-9_-]*", name):
        return f"{axis}::{name}"
    return f"{axis}::*" if name == "*" else f"{axis}::*[lower-case(name()) = {_literal(name.lower())}]"


def _listed(strings: Strings) -> Iterable[str]:
    return [strings] if isinstance(strings, str) else strings


def _literal(text: object) -> str:
    """XPath has no escapes, so a quote is joined in as a string of its own."""
    pieces = [f"'{piece}'" for piece in str(text).split("'")]
    return pieces[0] if len(pieces) == 1 else "concat(" + """, "'", """.join(pieces) + ")"
