"""A small WARC builder, independent of the code under test."""

import gzip
import itertools
import uuid

_serial = itertools.count(1)


def record(kind, url=None, block=b"", *, date="2026-01-01T00:00:00Z", record_id=None, headers=None):
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": record_id or f"<urn:uuid:{uuid.UUID(int=next(_serial))}>",
        "WARC-Date": date,
        "WARC-Target-URI": url,
        "Content-Type": f"application/http; msgtype={kind}" if kind in ("request", "response") else "text/plain",
        "Content-Length": len(block),
        **(headers or {}),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"WARC/1.0\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


def response(url, body=b"", *, status=200, content_type="text/html", http=None, **warc):
    """`http` adds HTTP headers; other keywords go to `record`."""
    fields = {"Content-Type": content_type, **(http or {})}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    body = body.encode() if isinstance(body, str) else body
    return record("response", url, f"HTTP/1.1 {status} OK\r\n{head}\r\n".encode() + body, **warc)


def gzipped(*records):
    """One gzip member for each record."""
    return b"".join(gzip.compress(each, mtime=0) for each in records)


def write_warc(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzipped(*records))
    return path
