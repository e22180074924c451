"""Storage on loopback, as fixtures: a web server that misbehaves on request, and emulators of S3 and Cloud Storage."""

import os
import re
import uuid
import zlib

import pytest

from tests.loopback import QuietHandler, Server, free_port, serving
from warcgraph import storage

NEEDS_EMULATORS = "needs: uv sync --all-extras --group emulators"


class FileHandler(QuietHandler):
    """Serves `server.files`. Each request takes the next of `server.faults`: a status, or a word below."""

    def do_GET(self):
        site = self.server
        site.requests.append((self.path, self.headers))
        site.clients.add(self.client_address)
        fault = next(site.faults, None)
        body = site.files.get(self.path.partition("?")[0])
        if fault == "hang up":
            self.close_connection = True
        elif isinstance(fault, int) or body is None:
            self.reply(fault or 404, b"", site.error_headers)
        elif isinstance(body, str):
            self.reply(302, b"", {"Location": body})
        else:
            self.send_file(body, fault)

    def do_HEAD(self):
        body = self.server.files[self.path]
        self.reply(200, b"", {"ETag": f'"{zlib.crc32(body)}"', "Content-Length": len(body)})

    def send_file(self, body, fault):
        headers = {"ETag": f'"{zlib.crc32(body)}"'}
        if fault == "chunked":
            framing = {"Transfer-Encoding": "chunked", "Content-Length": None}
            return self.reply(200, b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body), headers | framing)
        if fault == "no length":
            return self.reply(200, body, headers | {"Connection": "close", "Content-Length": None})
        if fault == "no ranges" or "Range" not in self.headers:
            return self.reply(200, body, headers)
        first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"]).groups()
        if int(first) >= len(body):
            return self.reply(416, b"", {"Content-Range": f"bytes */{len(body)}"} | headers)
        part = body[int(first) : int(last) + 1 if last else None]
        if fault == "short range":
            part = part[:100_000]
        headers["Content-Range"] = f"bytes {first}-{int(first) + len(part) - 1}/{len(body)}"
        if fault in ("drop", "no body"):
            headers |= {"Content-Length": len(part), "Connection": "close"}
            part = part[: 300_000 if fault == "drop" else 0]
        return self.reply(206, part, headers)


class FileServer(Server):
    def __init__(self, tls=None):
        super().__init__(FileHandler, tls)
        self.files, self.faults, self.error_headers = {}, iter(()), {"Retry-After": 0}
        self.requests, self.clients = [], set()


@pytest.fixture
def site():
    with serving(FileServer()) as server:
        yield server


@pytest.fixture
def aws_keys(monkeypatch):
    """Made-up keys, and none of the user's own."""
    pytest.importorskip("boto3", reason=NEEDS_EMULATORS)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    yield
    storage.configure({})


@pytest.fixture(scope="session")
def s3_endpoint():
    moto = pytest.importorskip("moto.server", reason=NEEDS_EMULATORS)
    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(aws_keys, s3_endpoint, monkeypatch):
    """The URL of an empty bucket."""
    import boto3

    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    name = uuid.uuid4().hex
    boto3.Session().client("s3", region_name="us-east-1").create_bucket(Bucket=name)
    return f"s3://{name}"


@pytest.fixture(scope="session")
def gcs_endpoint():
    pytest.importorskip("google.cloud.storage", reason=NEEDS_EMULATORS)
    emulator = pytest.importorskip("gcp_storage_emulator.server", reason=NEEDS_EMULATORS)
    port = free_port()
    with emulator.create_server("127.0.0.1", port, in_memory=True):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def gcs(gcs_endpoint, monkeypatch):
    """The URL of an empty bucket."""
    from google.cloud.storage import Client

    monkeypatch.setenv("STORAGE_EMULATOR_HOST", gcs_endpoint)
    name = f"b{uuid.uuid4().hex}b"
    client = Client.create_anonymous_client()
    client.create_bucket(name, project="test")
    return f"gs://{name}"
