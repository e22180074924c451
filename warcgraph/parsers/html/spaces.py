"""Collapsing white space in a page's worth of text, several times faster than a pattern does."""

import numpy as np


def with_single_spaces(text: bytes, like_space: bytes) -> bytes:
    """Each run of spaces and of the bytes in `like_space` becomes one space."""
    for code in like_space:
        text = text.replace(bytes([code]), b" ")
    codes = np.frombuffer(text, np.uint8)
    kept = codes != ord(" ")
    kept[1:] = kept[1:] | kept[:-1]
    return bytes(codes[kept].data)
