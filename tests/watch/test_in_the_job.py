import pyarrow.parquet as pq

from pipeline import run
from tests.warcs import response, write_warc
from warcgraph.settings import Settings
from warcgraph.watch import Watcher


def rows(folder, *columns):
    return sorted(tuple(row.values()) for row in pq.read_table(folder, columns=list(columns)).to_pylist())


def test_watchers_fill_extracts_and_change_nothing_else(tmp_path):
    page = '<div class="qbody"><h2><a href="/{0}">{0}</a></h2></div>'
    archive = write_warc(tmp_path / "a.warc.gz", *(response(f"http://t/{n}", page.format(n)) for n in "01"))
    watchers = [
        Watcher("inverse", "h2", lambda node: {"value": 1 / int(node.text)}),
        {"name": "questions", "select": "div.qbody", "fields": {"title": "h2 > a"}},
    ]
    watched, plain = tmp_path / "watched", tmp_path / "plain"
    run([archive], watched, Settings(watchers=watchers))
    run([archive], plain, Settings())

    assert rows(watched / "extracts", "url", "watcher", "field", "value") == [
        ("http://t/0", "questions", "title", "0"),
        ("http://t/1", "inverse", "value", "1.0"),
        ("http://t/1", "questions", "title", "1"),
    ]
    assert rows(watched / "errors", "url", "reason") == [("http://t/0", "watcher_failed")]
    assert rows(watched / "pages", "page_id", "digest") == rows(plain / "pages", "page_id", "digest")
    assert rows(watched / "links", "src", "dst", "anchor") == rows(plain / "links", "src", "dst", "anchor")
