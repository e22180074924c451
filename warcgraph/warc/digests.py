"""The digests that WARC headers state."""

import base64
import hashlib
from collections.abc import Iterable

_CHECKED = {"md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "sha3_512", "blake2b", "blake2s"}


def sha1_label(digest: bytes) -> str:
    return "sha1:" + base64.b32encode(digest).decode()


def hash_of(parts: Iterable[bytes], algorithm: str = "sha1") -> bytes:
    state = hashlib.new(algorithm, usedforsecurity=False)
    for part in parts:
        state.update(part)
    return state.digest()


def digest_matches(stated: str | None, parts: Iterable[bytes]) -> bool | None:
    """None where nothing is stated, or by an unknown algorithm. Writers use base 16, 32 and 64."""
    label, _, value = (stated or "").partition(":")
    algorithm = label.lower().replace("sha3-", "sha3_").replace("-", "")
    if algorithm not in _CHECKED:
        return None
    digest, written = hash_of(parts, algorithm), value.strip().rstrip("=").encode()
    return written.upper() in (base64.b32encode(digest).rstrip(b"="), base64.b16encode(digest)) or written.replace(
        b"-", b"+"
    ).replace(b"_", b"/") == base64.b64encode(digest).rstrip(b"=")
