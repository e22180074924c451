"""Patterns for the URLs that need no work. Most links are such, and matching one costs a fraction of parsing it."""

import re
import string

_PLAIN_CHARACTERS = frozenset(string.ascii_letters + string.digits + "-._~!$&()*+,;=:@/?")
_NORMAL_ESCAPE = "%(?:[0189A-F][0-9A-F]|2[0-9A-CF]|3[A-F]|[46]0|5[B-E]|7[B-DF])"
"""In upper case, and of no unreserved character."""
PLAIN_HOST = r"(?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*"
"""One that ends in a number would be an address."""


def normalized_pattern(needs: frozenset[str]) -> str:
    """URLs that rules with these `needs` leave as they are."""
    plain = _plain_but(needs)
    return f"https?://[a-z0-9.-]+/{plain}*+(?:{_NORMAL_ESCAPE}{plain}*+)*+"


def settled_pattern(needs: frozenset[str]) -> str:
    """Those of `normalized_pattern` that a browser leaves as they are too. It is written for RE2."""

    def unit(unwanted: str = "") -> str:
        return f"(?:{_plain_but(needs.union(unwanted))}|{_NORMAL_ESCAPE})"

    segment = f"{unit('./?')}{unit('/?')}*"  # One that starts with a dot may be `.` or `..`.
    query = "" if "?" in needs else rf"(?:\?{unit()}*)?"
    return f"^https?://{PLAIN_HOST}(?:/(?:{segment})?)+{query}$"


def _plain_but(unwanted: frozenset[str]) -> str:
    return f"[{re.escape(''.join(sorted(_PLAIN_CHARACTERS - unwanted)))}]"
