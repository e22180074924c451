"""Shell patterns, matched the same way on a disk and in a bucket."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase


def literal_prefix(pattern: str) -> str:
    return re.split(r"[*?\[]", pattern, maxsplit=1)[0]


def matches_name(pattern: str, name: str) -> bool:
    is_hidden = name.startswith(".") and not pattern.startswith(".")
    return name == pattern or (not is_hidden and fnmatchcase(name, pattern))


def matches_path(patterns: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the path, or a folder above it, matches. Both come split at "/"."""
    if not patterns or not names:
        return not patterns
    if patterns[0] == "**":
        goes_deeper = not names[0].startswith(".") and matches_path(patterns, names[1:])
        return goes_deeper or matches_path(patterns[1:] or ["*"], names)
    if not patterns[0] and names[0]:
        return matches_path(patterns[1:], names)
    return matches_name(patterns[0], names[0]) and matches_path(patterns[1:], names[1:])
