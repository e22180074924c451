"""Collapsing white space in a page's worth of text. On bytes, it is much faster than a pattern for all white space."""

import re

# Not "  +": a search stops wherever a pattern's fixed start occurs, which would then be at each single space.
_SPACES = re.compile(b"   *")


def with_single_spaces(text: bytes, like_space: bytes) -> bytes:
    """Each run of spaces and of the bytes in `like_space` becomes one space."""
    for code in like_space:
        text = text.replace(bytes([code]), b" ")
    return _SPACES.sub(b" ", text)
