import contextlib
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    form: dict
    at: float


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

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
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    """A page is a body, (status, headers, body) or raw bytes in parts, or a function from the request to one."""

    def __init__(self, pages, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.seen = pages, []
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    @property
    def paths(self):
        return [seen.path for seen in self.seen if seen.path != "/robots.txt"]

    def handle_error(self, request, client_address):
        pass  # The spider hangs up on purpose.


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with contextlib.ExitStack() as stack:

        def start(pages, tls=None):
            site = stack.enter_context(Site(pages, tls))
            threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(site.shutdown)
            return site

        yield start


@pytest.fixture
def forum(serve):
    def page(seen):
        number = int(seen.form.get("page") or seen.path.partition("page=")[2] or 1)
        more = f'<a class="next" href="/?page={number + 1}">next</a>' if number < 3 else ""
        return f'<div class="qbody"><h2><a href="/q">Question {number}</a></h2></div>{more}'

    return serve({"/": page, "/q": "an answer"})
