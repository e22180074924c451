from datetime import UTC, datetime

import pyarrow.parquet as pq

from warcgraph.parsers import parse_html
from warcgraph.parsers.link_rows import LinkRows
from warcgraph.settings import Settings
from warcgraph.tables import LINKS

WHEN = datetime(2026, 1, 2, tzinfo=UTC)


def test_rows_come_back_from_parquet_as_the_links_table(tmp_path):
    settings = Settings(keep_nofollow=True, normalizer={"rules": ["removeWWW", "removeTrailingSlash"]})
    rows = LinkRows()
    html = "<a href='//u:p@www.o.test:81?q=/' rel=nofollow>é</a><img src='//[::1]/i'>"
    rows.add("1", WHEN, parse_html(html, "http://h.test/a", settings))
    rows.add("2", WHEN, parse_html("no links", "http://h.test/b"))
    rows.add("3", None, parse_html("<a href=http://h.test></a>", "urn:x"))
    assert (len(rows), rows.text_size > 0) == (3, True)
    pq.write_table(rows.take(), tmp_path / "links", store_schema=False)
    table = pq.read_table(tmp_path / "links")
    assert table.schema == LINKS
    assert [tuple(row.values()) for row in table.to_pylist()] == [
        ("1", "http://h.test/a", "http://u:p@o.test:81?q=/", "h.test", "o.test", "a", "é", "nofollow", True, WHEN),
        ("1", "http://h.test/a", "http://[::1]/i", "h.test", "[::1]", "img", None, None, False, WHEN),
        ("3", "urn:x", "http://h.test/", None, "h.test", "a", None, None, False, None),
    ]
    assert (len(rows), rows.text_size, rows.take()) == (0, 0, LinkRows.schema.empty_table())


def test_columns_without_any_value_can_be_written(tmp_path):
    rows = LinkRows()
    rows.add("1", None, parse_html("<img src=http://h.test>", ""))
    pq.write_table(rows.take(), tmp_path / "links", store_schema=False)
    assert pq.read_table(tmp_path / "links", columns=["src_host", "rel", "nofollow"]).to_pylist() == [
        {"src_host": None, "rel": None, "nofollow": False}
    ]
