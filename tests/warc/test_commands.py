import base64
import gzip
import hashlib
import json
import random
import subprocess

import pytest

from tests.tools import tool
from tests.warc.archives import CONTAINERS, pages
from tests.warcs import gzipped, record, response, write_warc
from warcgraph.warc import cdxj

PAGES = pages(5)
FORM = b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n1 \xc3\xa9\r\n--b--\r\n'
POSTS = [
    ("application/x-www-form-urlencoded", b"b=2+3&a=%C3%A9"),
    ("application/x-www-form-urlencoded", b"\xff\xfe"),
    ("application/json", b'{"a": [1, {"a": null}, true], "b": {"c": "x y"}}'),
    ("application/json", b'{"a": 1}\n{"a": 2}'),
    ("application/json", b"{"),
    ("text/plain", b"no JSON"),
    ("multipart/form-data; boundary=b", FORM),
    ("application/octet-stream", bytes(range(256)) * 30),
    ("application/octet-stream", b""),
]


def odd_urls(count):
    pick = random.Random(1).choice
    hosts = ["www.A.test", "www2.a.test.", "u:p@a.test:80", "a.test:443", "a.test:", "bücher.test", "[::1]:81", "a..b"]
    hosts += ["10.0.0.1", "167772161", "10.1", "010.0.0.1", "a.test:x", "a%2Eb", "", "www.test"]
    segments = [
        "",
        "/",
        "/A",
        "/.",
        "/..",
        "//",
        "/%2541",
        "/é",
        "/a b",
        "/%2F",
        "/%",
        "/a;b",
        "/%23",
        "/p.aspx",
        "/%e9",
    ]
    segments += [f"/(S({'a' * 24}))"]
    pairs = ["", "b=1", "A=2", "a", "a=", "a-b=1", "q=%26+x", f"PHPSESSID={'a' * 32}", "cfid=1&cftoken=2", "é=%"]
    for _ in range(count):
        query = pick(["", "?", f"?{pick(pairs)}", f"?{pick(pairs)}&{pick(pairs)}&{pick(pairs)}"])
        path = pick(segments) + pick(segments) + pick(segments)
        yield f"{pick(['http', 'https', 'HTTP', 'ftp'])}://{pick(hosts)}{path}{query}{pick(['', '', '#f'])}"
    yield from ["dns:www.a.test", "urn:pageinfo:https://a.test/", "mailto:A@b.test", "file:///a/../b/", "a.test/x"]


def entries(index):
    """Without digests: with --post-append, cdxj-indexer hashes nothing where a record states none."""
    lines = (line.split(" ", 2) for line in index.splitlines() if line.split(" ", 2)[1].isdigit())
    return sorted((key, stamp, sorted((json.loads(rest) | {"digest": ""}).items())) for key, stamp, rest in lines)


def test_index_gives_the_entries_of_cdxj_indexer(cli, tmp_path):
    records = [record("resource", url) for url in odd_urls(3000)]
    for number, (content_type, body) in enumerate(POSTS):
        url = f"http://a.test/post?n={number}"
        head = f"POST / HTTP/1.1\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
        records.append(response(url, "ok", record_id=f"<a:{number}>"))
        records.append(record("request", url, head.encode() + body, headers={"WARC-Concurrent-To": f"<a:{number}>"}))
    path = write_warc(tmp_path / "a.warc.gz", *records)
    theirs = subprocess.run([tool("cdxj-indexer", "cdxj-indexer"), "-p", path], capture_output=True, text=True)
    ours = cli("index", path).stdout
    assert ours.splitlines() == sorted(ours.splitlines())
    assert ours.count("__wb_method=post") == len(POSTS)
    assert entries(ours) == entries(theirs.stdout)


def test_index_tells_equally_named_files_apart_and_reports_damage(cli, tmp_path):
    write_warc(tmp_path / "a" / "x.warc.gz", PAGES[0])
    cut = write_warc(tmp_path / "b" / "x.warc.gz", *PAGES[1:3])
    cut.write_bytes(cut.read_bytes()[:-20])
    done = cli("index", tmp_path, expect=3)
    assert [json.loads(line.split(" ", 2)[2])["filename"] for line in done.stdout.splitlines()] == [
        "a/x.warc.gz",
        "b/x.warc.gz",
    ]
    assert "cut off" in done.stderr


def test_index_refuses_one_gzip_stream_and_writes_nothing(cli, tmp_path):
    (tmp_path / "a.warc.gz").write_bytes(CONTAINERS["one gzip stream"](PAGES))
    assert "one by one" in cli("index", "a.warc.gz", "-o", "a.cdxj", cwd=tmp_path, expect=1).stderr
    assert not (tmp_path / "a.cdxj").exists()


def test_an_index_too_long_for_memory_is_sorted_all_the_same(monkeypatch):
    monkeypatch.setattr(cdxj, "_LINES_IN_MEMORY", 7)
    lines = [f"{number}\n" for number in random.Random(1).choices(range(900), k=1400)]
    assert list(cdxj.sorted_lines(lines)) == sorted({line.encode() for line in lines})


def test_cut_takes_urls_numbers_and_offsets_in_file_order(cli, tmp_path):
    path = write_warc(tmp_path / "a.warc.gz", *PAGES)
    offset = len(gzipped(*PAGES[:2]))
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbf4\r\n\r\nHTTP://SITE.test:80/1\r\n")
    done = cli("cut", path, "--list", tmp_path / "list", "--offset", offset, "--number", 0, text=False)
    assert done.stdout == b"".join([*PAGES[:3], PAGES[4]])
    cli("cut", path, "--offset", offset, "-o", tmp_path / "one.warc.gz")
    assert gzip.decompress((tmp_path / "one.warc.gz").read_bytes()) == PAGES[2]


def test_cut_gives_the_decoded_bodies_that_a_filter_accepts(cli, tmp_path):
    gone = response("http://a.test/", gzip.compress(b"gone"), status=404, http={"Content-Encoding": "gzip"})
    path = write_warc(tmp_path / "a.warc.gz", PAGES[0], gone)
    assert cli("cut", path, "--where", "StatusCategory(4)", "--payload").stdout == "gone"


def test_cut_fails_on_what_is_not_there_unless_permissive(cli, tmp_path):
    path = write_warc(tmp_path / "a.warc.gz", *PAGES)
    assert "not found: offset 5" in cli("cut", path, "--offset", 5, "-o", tmp_path / "out", expect=1).stderr
    assert not (tmp_path / "out").exists()
    assert cli("cut", path, "--url", "http://no.test/", "--number", 1, "--permissive", text=False).stdout == PAGES[1]


def test_cut_never_overwrites_its_input(cli, tmp_path):
    path = write_warc(tmp_path / "a.warc.gz", *PAGES)
    cli("cut", path, "--number", 0, "-o", path, expect=2)
    assert path.read_bytes() == gzipped(*PAGES)


@pytest.mark.parametrize("container", ["plain", "gzip", "zstd", "wacz"])
def test_verify_fails_on_one_flipped_byte(cli, tmp_path, container):
    body = random.Random(1).randbytes(9000)
    digest = hashlib.sha256(body).digest()
    spellings = [digest.hex(), base64.b32encode(digest).decode(), base64.b64encode(digest).decode()]
    records = [response("http://a.test/", body, headers={"WARC-Payload-Digest": f"sha256:{x}"}) for x in spellings]
    path, data = tmp_path / "a.warc", bytearray(CONTAINERS[container](records))
    path.write_bytes(data)
    assert "ok, 3 records, 3 digests" in cli("verify", path).stdout
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    assert "byte" in cli("verify", path, expect=1).stdout
