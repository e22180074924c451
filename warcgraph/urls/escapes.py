"""Percent-encoding, without the losses of decoding a URL and encoding it again."""

import contextlib
import re

from warcgraph.urls.parts import AROUND_HOST

# Each pattern matches only what has to change: most escapes are fine, and a call for each is costly.
_LOWER_CASE_ESCAPE = re.compile("%(?:[a-f][0-9a-fA-F]|[0-9A-F][a-f])")
_UNRESERVED_ESCAPE = re.compile("%(?:2[DEde]|3[0-9]|[46][1-9A-Fa-f]|[57][0-9Aa]|5[Ff]|7[Ee])")
# The `%` of `%%34%31` starts no escape now, but would once its neighbours are decoded.
_LATENT_ESCAPE = re.compile("%(?![0-9a-fA-F]{2})(?=(?:[0-9a-fA-F]|%3[0-9]|%[46][1-6]){2})")
_STRAY_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")
_NOT_IN_PATH = re.compile(r"[^a-zA-Z0-9_.~!$&'()*+,;=:@/?%-]")
# A backslash stays: a browser ends the host there, so its escape could name another host.
_NOT_IN_ORIGIN = re.compile(r"[^a-zA-Z0-9_.~!$&'()*+,;=:@/%[\]\\-]")


def upper_case_escapes(text: str) -> str:
    return _LOWER_CASE_ESCAPE.sub(lambda escape: escape[0].upper(), text) if "%" in text else text


def decode_unreserved(text: str) -> str:
    if "%" not in text or not _UNRESERVED_ESCAPE.search(text):
        return text
    return _UNRESERVED_ESCAPE.sub(lambda escape: chr(int(escape[0][1:], 16)), _LATENT_ESCAPE.sub("%25", text))


def lower_case_host(host: str) -> str:
    """Escaped letters too, so that decoding them brings no capital back."""
    return re.sub("%(4[1-9a-f]|5[0-9a])", lambda escape: f"%{int(escape[1], 16) + 32:x}", host.lower())


def encode_path(path: str, illegal: re.Pattern[str] = _NOT_IN_PATH) -> str:
    return illegal.sub(_encode, _STRAY_PERCENT.sub("%25", path) if "%" in path else path)


def encode_tail(tail: str) -> str:
    query, mark, fragment = tail.partition("#")
    return (query and encode_path(query.replace(" ", "+"))) + mark + (fragment and encode_path(fragment))


def encode_origin(origin: str) -> str:
    if not origin.isascii():
        before, host, after = AROUND_HOST.findall(origin)[0]
        if not host.isascii() and "\\" not in host:
            import can_ada

            with contextlib.suppress(ValueError):
                origin = before + can_ada.parse(f"http://{encode_path(host)}/").hostname + after
    return encode_path(origin, _NOT_IN_ORIGIN)


def _encode(character: re.Match[str]) -> str:
    # Python reads a byte that is no UTF-8 as one of these surrogates; its escape is that of the byte.
    errors = "surrogateescape" if "\udc80" <= character[0] <= "\udcff" else "surrogatepass"
    return "%" + character[0].encode(errors=errors).hex("%").upper()
