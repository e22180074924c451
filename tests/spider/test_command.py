import contextlib
import gzip
import json
import socket
import subprocess
import time

import httpx
import pytest

from tests.warc.conftest import tool  # noqa: F401
from warcgraph.errors import UsageError
from warcgraph.spider import Request, SiteVisitor, Spider, UrlRepository


@pytest.fixture
def crawl(cli, tmp_path):
    return lambda url, *options, **how: cli("crawl", url, "-o", "a.warc.gz", "--delay=0", *options, cwd=tmp_path, **how)


@contextlib.contextmanager
def serving(wayback, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([wayback, "--bind", "127.0.0.1", "--port", str(port)], cwd=folder) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def test_pywb_replays_chunked_compressed_redirected_and_posted_pages(serve, tool, tmp_path):  # noqa: F811
    body = gzip.compress(b"packed")
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n"
    site = serve(
        {
            "/packed": [head, b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)],
            "/old": (302, {"Location": "/new"}, ""),
            "/new": "moved here",
            "/search": lambda seen: f"page {seen.form['page']}",
        }
    )
    posts = [Request(f"{site.url}/search", {"page": number}, "POST") for number in (1, 2)]
    Spider(delay=0).crawl(f"{site.url}/packed", f"{site.url}/old", *posts, output=tmp_path / "a.warc.gz").run()
    site.seen.clear()
    for arguments in (["init", "site"], ["add", "site", "a.warc.gz"]):
        subprocess.run([tool("pywb", "wb-manager"), *arguments], cwd=tmp_path, check=True)
    with serving(tool("pywb", "wayback"), tmp_path) as pywb, httpx.Client(trust_env=False, timeout=60) as client:
        archived = f"{pywb}/site/2mp_/{site.url}"
        assert client.get(f"{archived}/packed").text == "packed"
        assert "moved here" in client.get(f"{archived}/old", follow_redirects=True).text
        for number in (1, 2):
            assert f"page {number}" in client.post(f"{archived}/search", data={"page": number}).text
    assert site.seen == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--visit", "*"], "--visit: '*' is no regular expression"),
        (["--post", "("], "--post: '(' is no regular expression"),
        (["--param", "page"], "--param: expected NAME=VALUE"),
        (["-o", "a.wacz"], "writes WARC"),
        (["-o", "a.warc.zst"], "writes WARC"),
        (["-o", "-"], "standard output"),
    ],
)
def test_wrong_usage_gets_one_line_and_leaves_no_file(crawl, forum, tmp_path, options, message):
    [line] = crawl(forum.url, *options, expect=2).stderr.splitlines()
    assert message in line
    assert (forum.seen, list(tmp_path.iterdir())) == ([], [])


def test_wrong_arguments_from_python_are_usage_errors():
    for mistake in (
        lambda: SiteVisitor("*"),
        lambda: Spider(max_pages=None),
        lambda: Spider().crawl("http://127.0.0.1/", repository="pages.sqlite"),
    ):
        with pytest.raises(UsageError):
            mistake()


def test_a_refused_start_page_is_reported(crawl, serve):
    said = crawl(serve({"/": (403, {}, "No robots")}).url).stderr
    assert "status 403" in said
    assert "1 page in a.warc.gz" in said


def test_a_crawl_that_gets_no_page_in_time_says_why(crawl, serve):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 86400", "/": "late"})
    assert "Crawl-delay" in crawl(site.url, expect=1).stderr


def test_fields_cannot_steer_a_terminal_and_lose_nothing(crawl, serve, tmp_path):
    (tmp_path / "w.toml").write_text('[[watchers]]\nname = "w"\nselect = "p"')
    value = "é\x9b2J\x1b[2J\u202e"
    printed = crawl(serve({"/": f"<meta charset=utf-8><p>{value}"}).url, "--config", "w.toml").stdout
    assert printed.rstrip("\n").isprintable()
    assert json.loads(printed)["value"] == value


def test_a_folder_of_archives_is_crawled_as_one(crawl, forum, tmp_path):
    for number, path in enumerate(["/?page=3", "/q"]):
        Spider(delay=0, follow_links=False).crawl(forum.url + path, output=tmp_path / f"old/{number}.warc.gz").run()
    (tmp_path / "old" / "notes.txt").write_text("no archive")
    forum.seen.clear()
    assert "2 pages in" in crawl(f"{forum.url}/?page=3", "--archive", "old").stderr
    assert forum.seen == []


def test_in_asks_a_repository_for_a_page():
    with UrlRepository() as repository:
        repository.put("http://a.test/", "page")
        assert ("HTTP://A.test/#top" in repository, "http://b.test/" in repository) == (True, False)
