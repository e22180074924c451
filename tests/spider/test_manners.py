import base64
import gzip
import itertools
import time

import pytest

from tests.loopback import certify
from tests.spider.sites import links, reasons
from warcgraph.spider import Spider

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"


def pauses(site):
    return [later.at - earlier.at for earlier, later in itertools.pairwise(site.seen)]


def in_turn(*answers):
    remaining = iter(answers)
    return lambda seen: next(remaining)


def drip(start):
    yield start
    while True:
        time.sleep(0.02)
        yield b"x"


def test_it_names_itself_and_obeys_the_rules_for_that_name(serve):
    robots = (
        "\ufeffUser-agent: warcgraph\r\nDisallow: /private\r\nAllow: /private/open\r\n\r\nUser-agent: *\r\nDisallow: /"
    )
    away = (302, {"Location": "/private/b"}, "")
    site = serve({"/robots.txt": robots, "/": links("/private/a", "/private/open", "/away"), "/away": away})
    assert Spider(delay=0).crawl(site.url).run().disallowed == 2
    assert [seen.path for seen in site.seen] == ["/robots.txt", "/", "/private/open", "/away"]
    assert all(seen.headers["User-Agent"].startswith("warcgraph/") for seen in site.seen)
    assert reasons(Spider(delay=0, user_agent="other/1").crawl(site.url)) == ["disallowed"]


@pytest.mark.parametrize(
    ("robots", "expected"),
    [
        ((403, {}, "User-agent: *\nDisallow: /"), []),
        ((500, {}, ""), ["robots_unreadable"]),
        ((301, {"Location": "/rules"}, ""), ["disallowed"]),
        ((301, {"Location": "/robots.txt"}, ""), []),
    ],
)
def test_the_status_of_robots_txt_counts_as_in_rfc_9309(serve, robots, expected):
    site = serve({"/": "home", "/robots.txt": robots, "/rules": "User-agent: *\nDisallow: /"})
    assert reasons(Spider(delay=0).crawl(site.url)) == expected
    assert ("/" in site.paths) == (not expected)


def test_robots_txt_does_not_lead_it_to_another_site(serve):
    other = serve({})
    site = serve({"/robots.txt": (301, {"Location": f"{other.url}/robots.txt"}, "")})
    assert reasons(Spider(delay=0).crawl(site.url)) == ["robots_unreadable"]
    assert (site.paths, other.seen) == ([], [])


@pytest.mark.parametrize(("delay", "robots"), [(0.1, ""), (0, "User-agent: *\nCrawl-delay: 0.1")])
def test_it_pauses_between_requests(serve, delay, robots):
    site = serve({"/robots.txt": robots, "/": links("/a", "/b")})
    Spider(delay=delay).crawl(site.url).run()
    assert [pause >= 0.1 for pause in pauses(site)] == [True] * 3


def test_a_host_with_a_long_delay_holds_up_no_other(serve):
    slow, quick = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 9999"}), serve({"/": links("/a")})
    summary = Spider(delay=0).crawl(slow.url, quick.url.replace("127.0.0.1", "localhost")).run()
    assert (slow.paths, quick.paths, summary.stopped_by) == ([], ["/", "/a"], "max_time")


def test_it_backs_off_and_keeps_only_the_page(serve):
    site = serve({"/": in_turn((429, {"Retry-After": "2"}, ""), (503, {}, ""), "here")})
    [visit] = Spider(delay=0).crawl(site.url)
    assert visit.page.text == "here"
    assert [pause >= 2 for pause in pauses(site)[1:]] == [True, True]


@pytest.mark.parametrize("wait", ["1000", "Fri, 01 Jan 2100 00:00:00 GMT"], ids=["seconds", "date"])
def test_a_host_that_wants_a_long_pause_is_left_alone(serve, wait):
    site = serve({"/": links("/a", "/b"), "/a": (503, {"Retry-After": wait}, "")})
    assert reasons(Spider(delay=0).crawl(site.url)) == ["busy", "busy"]
    assert site.paths == ["/", "/a"]


def test_slow_endless_and_broken_responses_cost_only_themselves(serve):
    pages = {
        "/slow-head": lambda seen: drip(b"HTTP/1.1 200 OK\r\nX: "),
        "/slow-body": lambda seen: drip(HEAD),
        "/endless": lambda seen: itertools.chain([HEAD], itertools.repeat(b"x" * 9999)),
        "/cut": [b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nabc"],
        "/nonsense": [b"nonsense\r\n\r\n"],
        "/fine": "fine",
    }
    site = serve({"/": links(*pages), **pages})
    visits = list(Spider(delay=0, timeout=0.7, max_size=50_000).crawl(site.url))[1:]
    outcomes = [visit.page.truncated if visit.page else visit.problems[0][0] for visit in visits]
    assert outcomes == ["timeout", "time", "length", "disconnect", "disconnected", None]
    assert len(visits[2].page.body) == 50_000


def test_the_time_limit_leaves_the_page_in_hand_for_the_next_run(serve):
    site = serve({"/": lambda seen: drip(HEAD)})
    summary = Spider(delay=0, max_time=0.3).crawl(site.url).run()
    assert (summary.pages, summary.queued, summary.stopped_by) == (0, 1, "max_time")


def test_certificates_are_checked(serve, tmp_path, monkeypatch):
    site = serve({"/": "secure"}, certify(tmp_path / "authority.pem"))
    [refused] = Spider(delay=0).crawl(site.url)
    assert "CERTIFICATE_VERIFY_FAILED" in refused.problems[0][1]
    assert site.seen == []
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert [visit.page.text for visit in Spider(delay=0).crawl(site.url)] == ["secure"]


def test_credentials_reach_their_site_and_nothing_else(serve, cli, tmp_path):
    second = serve({})
    away = (307, {"Location": f"{second.url}/moved", "Set-Cookie": "session=SECRET"}, "")
    first = serve({"/": links("/away"), "/away": away})
    headers = ["authorization: Bearer SECRET", "Cookie: session=SECRET", "X-Mine: SECRET", "Accept-Language: de"]
    options = [f"--header={header}" for header in headers] + ["--delay=0", f"--state={tmp_path / 'state'}"]
    done = cli("crawl", first.url, second.url.replace("//", "//me:SECRET2@"), "-o", tmp_path / "a.warc.gz", *options)

    basic = base64.b64encode(b"me:SECRET2").decode()
    assert all(str(seen.headers).count("SECRET") == 3 for seen in first.seen)
    assert "/moved" in second.paths
    assert {(seen.headers["Authorization"], "SECRET" in str(seen.headers)) for seen in second.seen} == {
        (f"Basic {basic}", False)
    }
    archive = gzip.decompress((tmp_path / "a.warc.gz").read_bytes())
    assert archive.count(b"Accept-Language: de") == 4
    for written in (archive, (tmp_path / "state").read_bytes(), done.stderr.encode()):
        assert b"SECRET" not in written
        assert basic.encode() not in written
