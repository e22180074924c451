import gzip
import json
import signal
import subprocess
import sys
import threading

import httpx
import pytest
from warcio import ArchiveIterator

from tests.places import WARCIO
from tests.spider.sites import gzipped_in_chunks, links
from tests.tools import tool, wayback
from warcgraph.errors import UsageError
from warcgraph.spider import Request, Spider, UrlRepository

PATHS = ["/", *(f"/{number}" for number in range(8))]


@pytest.fixture
def site(serve):
    return serve(dict.fromkeys(PATHS, links(*PATHS)))


def read(path):
    """Type, URL and payload of each record, with the digests checked."""
    with path.open("rb") as stream:
        found = ArchiveIterator(stream, check_digests="raise")
        return [(each.rec_type, each.rec_headers["WARC-Target-URI"], each.content_stream().read()) for each in found]


def assert_has_each_page_once(path, site):
    gzip.decompress(path.read_bytes())
    pairs = [(kind, site.url + page) for page in PATHS for kind in ("response", "request")]
    assert [(kind, url) for kind, url, _ in read(path)] == [("warcinfo", None), *pairs]


@pytest.mark.parametrize("name", ["a.warc.gz", "a.warc"])
def test_warcio_reads_what_was_sent(serve, tmp_path, name):
    site = serve({"/": gzipped_in_chunks(b"whole")})
    Spider(delay=0).crawl(site.url, output=tmp_path / name).run()
    assert read(tmp_path / name)[1:] == [("response", f"{site.url}/", b"whole"), ("request", f"{site.url}/", b"")]
    assert (tmp_path / name).read_bytes().startswith(b"WARC/") == (name == "a.warc")
    subprocess.run([WARCIO, "check", tmp_path / name], check=True)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_the_same_command_resumes_after_a_kill(site, crawl, tmp_path, stop):
    reached, released, page = threading.Event(), threading.Event(), site.pages["/"]
    site.pages["/4"] = lambda seen: reached.set() or (released.wait(60) and page)
    command = [sys.executable, "-m", "pipeline", "crawl", site.url, "-o", "a.warc.gz", "--delay=0"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        assert reached.wait(60)
        assert "another crawl" in crawl(site.url, expect=2).stderr
        process.send_signal(stop)
    released.set()
    assert len(read(tmp_path / "a.warc.gz")) == 11

    assert "Resuming after 5 pages" in crawl(site.url).stderr
    assert_has_each_page_once(tmp_path / "a.warc.gz", site)
    assert sorted(site.paths) == sorted([*PATHS, "/4"])
    assert [path.name for path in tmp_path.iterdir()] == ["a.warc.gz"]


@pytest.mark.parametrize("page", [1, 3])
@pytest.mark.parametrize("lost", [0, 100])
def test_a_kill_in_the_middle_of_a_write_leaves_no_trace(site, crawl, tmp_path, page, lost):
    dying = f"""
import itertools, os
from pipeline.cli import main
calls = itertools.count(1)
def die(file):
    if next(calls) == {page}:
        os.ftruncate(file, os.fstat(file).st_size - {lost})
        os._exit(9)
os.fsync = die
main(["crawl", "{site.url}", "-o", "a.warc.gz", "--delay=0"])
"""
    assert subprocess.run([sys.executable, "-c", dying], cwd=tmp_path).returncode == 9
    crawl(site.url)
    assert_has_each_page_once(tmp_path / "a.warc.gz", site)


def test_a_crawl_goes_on_past_a_raised_limit_and_tries_failures_again(site, crawl, tmp_path):
    page, site.pages["/7"] = site.pages["/7"], [b""]
    assert "3 pages in a.warc.gz, 6 still queued at --max-pages" in crawl(site.url, "--max-pages=3").stderr
    assert "8 pages in a.warc.gz, 1 failed" in crawl(site.url).stderr
    site.pages["/7"] = page
    crawl(site.url)
    assert_has_each_page_once(tmp_path / "a.warc.gz", site)


def test_an_archive_is_replaced_only_on_request(site, serve, crawl, tmp_path):
    archive = tmp_path / "a.warc.gz"
    archive.write_bytes(b"precious")
    assert "--overwrite" in crawl(site.url, expect=2).stderr
    assert (site.seen, list(tmp_path.iterdir())) == ([], [archive])
    assert "no page was fetched" in crawl(serve({"/robots.txt": (500, {}, "")}).url, "--overwrite", expect=1).stderr
    assert archive.read_bytes() == b"precious"
    crawl(site.url, "--overwrite")
    assert_has_each_page_once(archive, site)


@pytest.mark.parametrize("change", [lambda old: old + b"more", lambda old: old[:-1], lambda old: b"x" * len(old)])
def test_an_archive_that_changed_since_is_left_alone(site, tmp_path, change):
    archive, repository = tmp_path / "a.warc.gz", UrlRepository()
    Spider(delay=0, max_pages=2).crawl(site.url, output=archive, repository=repository).run()
    archive.write_bytes(changed := change(archive.read_bytes()))
    with pytest.raises(UsageError, match="not as the unfinished crawl left it"):
        Spider().crawl(site.url, output=archive, repository=repository)
    assert archive.read_bytes() == changed


def test_another_crawl_is_not_taken_for_the_unfinished_one(site, serve, crawl):
    crawl(site.url, "--max-pages=1")
    assert "differs in its start URLs" in crawl(serve({}).url, expect=2).stderr
    assert "Resuming" in crawl(site.url).stderr


def test_the_command_prints_extracts_live_and_offline(forum, cli, crawl, tmp_path):
    (tmp_path / "watch.toml").write_text("""[[watchers]]
        name = "questions"
        select = "body"
        fields = { title = "h2 > a" }
        follow = "a.next" """)
    options = ["--config=watch.toml", "--no-links", "--post=page=", "--param=a=b=c"]
    live = crawl(forum.url, *options).stdout
    assert [json.loads(line)["value"] for line in live.splitlines()] == ["Question 1", "Question 2", "Question 3"]
    assert [seen.form for seen in forum.seen[1:]] == [{}, {"a": "b=c"}, {"a": "b=c"}]
    assert cli("crawl", forum.url, "-o", "b.warc.gz", "--archive=a.warc.gz", *options, cwd=tmp_path).stdout == live
    assert read(tmp_path / "b.warc.gz") == read(tmp_path / "a.warc.gz")
    assert len(forum.seen) == 4


def test_pywb_replays_chunked_compressed_redirected_and_posted_pages(serve, tmp_path):
    site = serve(
        {
            "/packed": gzipped_in_chunks(b"packed"),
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
    with wayback(tmp_path) as pywb, httpx.Client(trust_env=False, timeout=60) as client:
        archived = f"{pywb}/site/2mp_/{site.url}"
        assert client.get(f"{archived}/packed").text == "packed"
        assert "moved here" in client.get(f"{archived}/old", follow_redirects=True).text
        for number in (1, 2):
            assert f"page {number}" in client.post(f"{archived}/search", data={"page": number}).text
    assert site.seen == []
