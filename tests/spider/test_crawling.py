import asyncio
import gzip
import re
import subprocess
import sys

import pytest

from tests.places import EXAMPLES
from tests.spider.sites import links, moved, reasons
from tests.warcs import record, response, write_warc
from warcgraph.errors import UsageError
from warcgraph.spider import ArchiveVisitor, Request, SiteVisitor, Spider, UrlRepository
from warcgraph.urls import Normalizer
from warcgraph.watch import Watcher

TITLES = Watcher("questions", "div.qbody", fields={"title": "h2 > a"})
QUESTIONS = ["Question 1", "Question 2", "Question 3"]


def values(crawl):
    return [value for visit in crawl for _, _, value in visit.extracts]


def test_a_cycle_is_walked_once_breadth_first(serve):
    site = serve({"/": links("/a", "/b#x", "mailto:a@b"), "/a": links("/", "/c", "/%62"), "/b": links("/a"), "/c": ""})
    summary = Spider(delay=0).crawl(site.url).run()
    assert site.paths == ["/", "/a", "/b", "/c"]
    assert (summary.pages, summary.is_complete, summary.stopped_by) == (4, True, None)


def test_a_site_is_asked_for_the_url_that_it_wrote(serve):
    site = serve({"/": links("/a|b?c[]=%7e&d=100%", "/a%7Cb?c%5B%5D=~&d=100%25")})
    Spider(delay=0).crawl(site.url).run()
    assert site.paths[1:] in (["/a|b?c[]=%7e&d=100%"], ["/a%7Cb?c[]=%7e&d=100%"])


def test_redirect_loops_end(serve):
    site = serve(
        {
            "/": links("/a", "/on?", "/bad"),
            "/a": moved("/b"),
            "/b": moved("/a"),
            "/on": lambda seen: moved(f"{seen.path}x"),
            "/bad": moved("http://["),
        }
    )
    assert reasons(Spider(delay=0).crawl(site.url)) == ["too_many_redirects"]
    assert [site.paths.count(path) for path in ("/a", "/b", "/bad")] == [1, 1, 1]
    assert sum(path.startswith("/on") for path in site.paths) == 11


def test_a_redirect_that_the_normalizer_undoes_is_still_followed(serve):
    site = serve({"/a": moved("/a/"), "/a/": links("/a")})
    repository = UrlRepository(normalizer=Normalizer(["removeTrailingSlash"]))
    Spider(delay=0).crawl(f"{site.url}/a", repository=repository).run()
    assert site.paths == ["/a", "/a/"]
    assert repository.get(f"{site.url}/a").status == 200


@pytest.mark.parametrize(
    ("limits", "pages", "too_deep", "stopped_by"), [({}, 21, 1, None), ({"max_pages": 5}, 5, 0, "max_pages")]
)
def test_an_endless_calendar_ends(serve, limits, pages, too_deep, stopped_by):
    site = serve({"/": lambda seen: links(f"/?day={int(seen.path.partition('=')[2] or 0) + 1}")})
    summary = Spider(delay=0, **limits).crawl(site.url).run()
    assert (len(site.paths), summary.pages, summary.too_deep, summary.stopped_by) == (
        pages,
        pages,
        too_deep,
        stopped_by,
    )


def test_other_sites_are_never_asked_unless_a_visitor_matches(serve):
    other = serve({})
    disguised = other.url.replace("//", "//127.0.0.1:1@")
    site = serve({"/": links(other.url, disguised, "/away", "/logout"), "/away": moved(f"{other.url}/moved")})
    Spider(delay=0, exclude="logout").crawl(site.url).run()
    assert (site.paths, other.seen) == (["/", "/away"], [])
    Spider(delay=0, visitors=[SiteVisitor(), SiteVisitor("/moved$")]).crawl(site.url).run()
    assert other.paths == ["/moved"]


def test_a_gbk_page_is_read_in_its_charset(serve):
    page = '<meta charset=gbk><div class="qbody"><h2><a href="/s?q=中文">中文问题</a></h2></div>'
    site = serve({"/": (200, {"Content-Encoding": "gzip"}, gzip.compress(page.encode("gbk")))})
    crawl = Spider(watchers=TITLES, delay=0).crawl(site.url)
    assert values(crawl) == ["中文问题"]
    assert site.paths == ["/", "/s?q=%D6%D0%CE%C4"]
    assert crawl.repository.get(site.url).text == page


def next_page(node):
    yield Request("/", {"page": node.attr("href").partition("=")[2]})


def paging_spider(visitor):
    return Spider(
        watchers=[TITLES, Watcher("paging", "a.next", next_page)], visitors=visitor, follow_links=False, delay=0
    )


def test_post_paging_works_live_and_from_the_archive(forum, tmp_path):
    form = {"page": 1, "tag": "é &"}
    crawl = paging_spider(SiteVisitor(method="post", parameters=form)).crawl(forum.url, output=tmp_path / "a.warc.gz")
    assert values(crawl) == QUESTIONS
    assert [(seen.method, seen.form) for seen in forum.seen[1:]] == [("POST", {"page": n, "tag": "é &"}) for n in "123"]
    assert "Question 2" in crawl.repository.get(forum.url, {"tag": "é &", "page": 2}).text

    offline = ArchiveVisitor(method="post", parameters=form, archives=tmp_path / "a.warc.gz")
    assert values(paging_spider(offline).crawl(forum.url)) == QUESTIONS
    assert len(forum.seen) == 4


def test_the_parameters_of_a_get_replace_those_of_the_query(forum):
    crawl = paging_spider(SiteVisitor()).crawl(Request(f"{forum.url}/?a&page=9", {"page": 1}))
    assert values(crawl) == QUESTIONS
    assert forum.paths == ["/?a&page=1", "/?page=2", "/?page=3"]
    assert crawl.repository.exists(forum.url, {"page": 2})


@pytest.mark.parametrize(("status", "expected"), [(303, ("GET", {})), (307, ("POST", {"a": "1"}))])
def test_a_post_is_redirected_as_in_a_browser(serve, status, expected):
    site = serve({"/": moved("/b", status)})
    Spider(delay=0, visitors=SiteVisitor(method="POST", parameters={"a": 1})).crawl(site.url).run()
    assert (site.seen[-1].path, site.seen[-1].method, site.seen[-1].form) == ("/b", *expected)


def test_an_archive_of_another_crawler_serves_its_best_captures(tmp_path):
    original = {"WARC-Refers-To-Target-URI": "http://site.invalid/a"}
    archive = write_warc(
        tmp_path / "other.warc.gz",
        record("request", "http://site.invalid/", b"GET / HTTP/1.1\r\n\r\n"),
        response("http://site.invalid/", "<h1>home</h1>" + links("/a", "/b", "/absent")),
        response("http://site.invalid/a", "<h1>old</h1>", date="2020-01-01T00:00:00Z"),
        response("http://site.invalid/a", "<h1>new</h1>"),
        response("http://site.invalid/a", "<h1>broken</h1>", status=500),
        record("revisit", "http://site.invalid/b", b"HTTP/1.1 200 OK\r\n\r\n", headers=original),
    )
    visits = list(
        Spider(watchers=Watcher("w", "h1"), visitors=ArchiveVisitor(archives=archive)).crawl("http://site.invalid")
    )
    assert (values(visits), reasons(visits)) == (["home", "new", "new"], ["not_archived"])


def test_a_processor_that_raises_does_not_end_the_crawl(forum):
    visits = list(Spider(watchers=[Watcher("bad", "h2", lambda node: 1 / 0), TITLES], delay=0).crawl(forum.url))
    assert (values(visits), reasons(visits)) == (QUESTIONS, ["watcher_failed"] * 3)


def test_it_runs_inside_an_event_loop(forum):
    async def notebook_cell():
        return values(Spider(watchers=TITLES, delay=0).crawl(forum.url))

    assert asyncio.run(notebook_cell()) == QUESTIONS


def test_a_crawl_that_is_left_half_iterated_lets_the_program_end(forum):
    script = f"from warcgraph.spider import Spider; visits = iter(Spider(delay=0).crawl('{forum.url}')); next(visits)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, timeout=60).stderr == b""


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Spider().crawl("example.invalid"), "starts with https://"),
        (lambda: Spider(visitors="/questions").crawl("http://t.invalid/"), "no visitor matches"),
        (lambda: Spider(max_pages=0), "max-pages"),
        (
            lambda: Spider(headers={"Cookie": "secret\r\nHost: other"}),
            "headers: expected NAME: VALUE, on one line and in ASCII",
        ),
        (lambda: Spider(max_pages=None), "max_pages needs a value"),
        (lambda: Spider().crawl("http://t.invalid/", repository="pages.sqlite"), "UrlRepository"),
        (lambda: SiteVisitor("*"), "is no regular expression"),
        (lambda: SiteVisitor(method="put"), "unknown value"),
        (lambda: Spider(visitors=ArchiveVisitor(archives=__file__)).crawl("http://t.invalid/"), "is no archive"),
    ],
)
def test_a_mistake_is_refused_before_any_request(make, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        make()


def test_the_forum_example_prints_every_title_in_15_lines(forum):
    example = EXAMPLES / "forum_titles.py"
    assert subprocess.check_output([sys.executable, example, forum.url], text=True).splitlines() == QUESTIONS
    assert len(example.read_text().splitlines()) <= 15
    assert "/q" not in forum.paths
