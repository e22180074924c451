"""The digest by which pages are found to be duplicates."""

import hashlib
from collections.abc import Callable

import mmh3
import xxhash

from warcgraph.parsers.parser import Response
from warcgraph.settings import Settings

DIGEST_RULE_VERSION = 1
"""Goes up whenever a page's digest may change, since digests of different versions cannot be compared."""

_HASHES: dict[str, Callable[[bytes], str]] = {
    "xxh128": xxhash.xxh3_128_hexdigest,
    "md5": lambda data: hashlib.md5(data, usedforsecurity=False).hexdigest(),
    "sha256": lambda data: hashlib.sha256(data).hexdigest(),
    "murmur3": lambda data: mmh3.mmh3_x64_128_digest(data).hex(),
}


def digest_page(settings: Settings, response: Response, essence: bytes | None) -> str | None:
    """Without an `essence`, the digest is the `exact` one."""
    if settings.digest == "none":
        return None
    if essence is None or settings.digest == "exact":
        rule, essence = "exact", (response.sha256 or hashlib.sha256(response.body).hexdigest()).encode()
    else:
        rule = settings.digest
    location = "" if response.location is None else f"{len(response.location)}:{response.location}"
    return _HASHES[settings.hash](f"{rule}\0{location}\0".encode(errors="surrogatepass") + essence)
