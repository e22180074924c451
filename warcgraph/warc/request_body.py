"""A POST or PUT body as the query that replay tools add to its URL, by Webrecorder's request body canonicalization."""

import base64
import collections
import contextlib
import json
from collections.abc import Iterator
from urllib.parse import unquote_plus, urlencode

_MAX_QUERY = 4096


def body_query(content_type: str, body: bytes) -> str:
    query = None
    if content_type.startswith("application/x-www-form-urlencoded"):
        with contextlib.suppress(UnicodeDecodeError):
            query = unquote_plus(body.decode())
    elif content_type.startswith("multipart/") and "boundary=" in content_type:
        query = _form_query(content_type, body)
    elif content_type.startswith("application/json"):
        query = _json_query(body) or ""
    elif content_type.startswith("text/plain"):
        query = _json_query(body)
    if query is None:
        query = "__wb_post_data=" + base64.b64encode(body[:_MAX_QUERY]).decode()
    return query[:_MAX_QUERY]


def _form_query(content_type: str, body: bytes) -> str:
    import email.parser
    import email.policy

    parser = email.parser.BytesParser(policy=email.policy.HTTP)
    form = parser.parsebytes(b"Content-Type: %b\r\n\r\n%b" % (content_type.encode(), body))
    named = [(str(part.get_param("name", "", "Content-Disposition")), part) for part in form.walk() if part is not form]
    return urlencode([(name, part.get_payload(decode=True) or b"") for name, part in named])


def _json_query(body: bytes) -> str | None:
    """Takes JSON Lines too. None where the body is neither."""
    for documents in ([body], body.split(b"\n")):
        with contextlib.suppress(ValueError, RecursionError):
            seen: collections.Counter[str] = collections.Counter()
            pairs = {}
            for name, value in _leaves([json.loads(document) for document in documents], ""):
                seen[name] += 1
                pairs[name if seen[name] == 1 else f"{name}.{seen[name]}_"] = value
            return urlencode(pairs)
    return None


def _leaves(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    elif name:
        yield name, str(value)
