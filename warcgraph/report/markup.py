"""HTML in which everything is escaped unless it was built here."""

import re
from collections.abc import Iterable
from html import escape

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Html(str):
    """Finished markup."""


Content = str | Iterable["Content"]


def tag(name: str, *content: Content, **attributes: object) -> Html:
    """`name` may carry classes, as in `td.number`. An underscore in an attribute's name stands for a hyphen."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    written = "".join(f' {key.replace("_", "-")}="{_markup(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{written}>{_markup(content)}</{name}>")


def shorten(text: str, length: int) -> str:
    """Keeps both ends, which is where URLs and host names differ."""
    tail = length // 3
    return text if len(text) <= length else f"{text[: length - tail - 1]}…{text[-tail:]}"


def _markup(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return escape(_INVISIBLE.sub("\ufffd", content))
    return "".join(map(_markup, content))
