import json

import pytest

from warcgraph.spider import Spider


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
