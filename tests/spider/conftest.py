import contextlib

import pytest

from tests.loopback import serving
from tests.spider.sites import Site


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with contextlib.ExitStack() as stack:
        yield lambda pages, tls=None: stack.enter_context(serving(Site(pages, tls)))


@pytest.fixture
def crawl(cli, tmp_path):
    """Runs the command, which writes a.warc.gz in tmp_path."""
    return lambda url, *options, **how: cli("crawl", url, "-o", "a.warc.gz", "--delay=0", *options, cwd=tmp_path, **how)


@pytest.fixture
def forum(serve):
    def page(seen):
        number = int(seen.form.get("page") or seen.path.partition("page=")[2] or 1)
        more = f'<a class="next" href="/?page={number + 1}">next</a>' if number < 3 else ""
        return f'<div class="qbody"><h2><a href="/q">Question {number}</a></h2></div>{more}'

    return serve({"/": page, "/q": "an answer"})
