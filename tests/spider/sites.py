"""Web sites on loopback that are written as a dictionary of pages, and remember what they were asked."""

import contextlib
import gzip
import time
from dataclasses import dataclass
from urllib.parse import parse_qsl

from tests.loopback import QuietHandler, Server


@dataclass(frozen=True, slots=True)
class Seen:
    method: str
    path: str
    headers: dict
    form: dict
    at: float


class PageHandler(QuietHandler):
    def do_GET(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        self.server.seen.append(seen := Seen(self.command, self.path, dict(self.headers), form, time.monotonic()))
        pages = self.server.pages
        answer = pages.get(self.path, pages.get(self.path.partition("?")[0], (404, {}, "")))
        answer = answer(seen) if callable(answer) else answer
        if not isinstance(answer, str | bytes | tuple):
            self.close_connection = True
            with contextlib.suppress(OSError):
                for part in answer:
                    self.wfile.write(part)
            return
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        self.reply(status, body.encode() if isinstance(body, str) else body, {"Content-Type": "text/html", **headers})

    do_POST = do_GET


class Site(Server):
    """A page is a body, (status, headers, body) or raw bytes in parts, or a function from the request to one."""

    def __init__(self, pages, tls=None):
        super().__init__(PageHandler, tls)
        self.pages, self.seen = pages, []

    @property
    def paths(self):
        return [seen.path for seen in self.seen if seen.path != "/robots.txt"]


def links(*targets):
    return "".join(f'<a href="{target}">link</a>' for target in targets)


def moved(target, status=302):
    return status, {"Location": target}, links(target)


def gzipped_in_chunks(body):
    packed = gzip.compress(body)
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n"
    return [head, b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)]


def reasons(crawl):
    return [reason for visit in crawl for reason, _ in visit.problems]
