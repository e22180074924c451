import gzip
import hashlib
import io
import json
import random

import duckdb
import google_crc32c
import pandas
import polars
import pytest
from warcio import ArchiveIterator

from pipeline import run
from tests.runs import TABLES, contents, files, members, pages_by_url, rows
from tests.warcs import gzipped, record, response, write_warc
from warcgraph.errors import UsageError
from warcgraph.settings import Settings

RECORDS = (
    record("warcinfo", block=b"software: test\r\n"),
    record("request", "http://a.test/", b"GET / HTTP/1.1\r\n\r\n"),
    response("HTTP://A.test:80/#top", "<title>A</title><a href=//b.test/x>to  b</a><a href=mailto:x@a.test>m</a>"),
    response("http://b.test/x", status=301, content_type=None, http={"Location": "/y"}, date="2026-02-01T00:00:00Z"),
    response("http://img.b.test/y.png", b"\x89PNG\r\n\x1a\n", content_type="image/png", date="2026-03-01T10:00:00Z"),
    record("resource", "http://c.test/", b"<a href=/z>z</a>", headers={"Content-Type": "text/html"}),
    record("resource", "urn:screenshot:1", b"\x89PNG\r\n\x1a\n", headers={"Content-Type": "image/png"}),
    record("response", "dns:a.test", b"a.test. 60 IN A 192.0.2.1", headers={"Content-Type": "text/dns"}),
)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return write_warc(tmp_path_factory.mktemp("crawl") / "a.warc.gz", *RECORDS)


@pytest.fixture(scope="module")
def out(archive):
    run(archive, archive.parent / "out")
    return archive.parent / "out"


def test_pages_are_http_responses_and_parsed_resources_and_links_join_them(out):
    assert list(pages_by_url(out)) == ["http://a.test/", "http://b.test/x", "http://img.b.test/y.png", "http://c.test/"]
    joined = duckdb.sql(
        f"select src, anchor, status from '{out}/links/*.parquet' join '{out}/pages/*.parquet' on dst = url"
    )
    assert joined.fetchall() == [("http://a.test/", "to b", 301)]
    image = pages_by_url(out)["http://img.b.test/y.png"]
    assert image["payload_digest"] == "sha256:" + hashlib.sha256(b"\x89PNG\r\n\x1a\n").hexdigest()


def test_records_are_copied_as_compressed_bytes_and_offsets_point_at_them(archive, out):
    before, after = list(members(archive)), list(members(out / "warc/a.warc.gz"))
    assert [member for member in after if member in before] == before
    for page in rows(out, "pages"):
        member = (out / page["warc_file"]).read_bytes()[page["warc_offset"] :][: page["warc_length"]]
        assert archive.read_bytes()[page["source_offset"] :].startswith(member)
        annotation = next(ArchiveIterator(io.BytesIO(after[after.index(member) + 1])))
        assert annotation.rec_headers["WARC-Refers-To"] == page["record_id"]
        assert f"digest: {page['digest']}\r\n".encode() in annotation.content_stream().read()


def test_the_manifest_lists_every_file_and_its_counts_add_up(out):
    manifest = json.loads((out / "manifest.json").read_text())
    assert {entry["path"] for entry in manifest["files"]} == files(out) - {"manifest.json"}
    for entry in manifest["files"]:
        data = (out / entry["path"]).read_bytes()
        assert (entry["size"], entry["crc32c"]) == (len(data), f"{google_crc32c.value(data):08x}")
    counts = manifest["counts"]
    assert counts["records"] == sum(counts["record_types"].values()) == len(RECORDS)
    assert {table: counts[table] for table in TABLES} == {table: len(rows(out, table)) for table in TABLES}
    assert counts["links_left_out"] == {"not_http": 1}


@pytest.mark.parametrize("records", [RECORDS, RECORDS[:1], ()], ids=["pages", "no pages", "no records"])
def test_each_folder_opens_as_one_table_also_without_rows(tmp_path, out, records):
    run(write_warc(tmp_path / "a.warc.gz", *records), tmp_path / "out")
    for table in TABLES:
        folder, expected = tmp_path / "out" / table, polars.read_parquet(out / table).schema
        assert polars.read_parquet(folder).schema == expected
        assert list(pandas.read_parquet(folder).columns) == duckdb.read_parquet(f"{folder}/*").columns == list(expected)


def test_no_warc_gives_the_same_links_and_no_archive(tmp_path, archive, out):
    run(archive, tmp_path, Settings(no_warc=True))
    assert rows(tmp_path, "links") == rows(out, "links")
    assert {page["warc_file"] for page in rows(tmp_path, "pages")} == {None}
    assert not (tmp_path / "warc").exists()


@pytest.mark.parametrize(
    ("limits", "hosts"),
    [
        ({"only_host": "B.test"}, ["b.test", "img.b.test"]),
        ({"only_host": ["a.test,c.test", "mg.b.test"]}, ["a.test", "c.test"]),
        ({"only_host": ["*.b.test", ".c.test"]}, ["b.test", "img.b.test", "c.test"]),
        ({"only_url": r"\.png$"}, ["img.b.test"]),
        ({"only_status": "3xx"}, ["b.test"]),
        ({"only_type": "image/*", "only_status": 200}, ["img.b.test"]),
        ({"since": "2026-02-01", "until": "2026-03-01"}, ["b.test", "img.b.test"]),
        ({"sample": 0}, []),
    ],
)
def test_limits_narrow_the_tables_and_leave_the_warc_complete(tmp_path, archive, limits, hosts):
    counts = run(archive, tmp_path, Settings(**limits))["counts"]
    assert [page["host"] for page in rows(tmp_path, "pages")] == hosts
    assert counts["pages"] + counts["pages_outside_limits"] == 4
    assert set(members(archive)) <= set(members(tmp_path / "warc/a.warc.gz"))


def test_a_host_with_invalid_punycode_is_within_the_limit_that_its_name_is(tmp_path):
    crawl = write_warc(tmp_path / "in.warc.gz", response("http://xn--a.e.test/"), response("http://o.test/"))
    run(crawl, tmp_path / "out", Settings(only_host="e.test"))
    assert [page["host"] for page in rows(tmp_path / "out", "pages")] == ["xn--a.e.test"]


def test_a_larger_sample_holds_the_smaller_one(tmp_path):
    archive = write_warc(tmp_path / "a.warc.gz", *(response(f"http://h.test/{n}", "x") for n in range(1000)))
    for share in (0.1, 0.5):
        run(archive, tmp_path / str(share), Settings(sample=share))
    small, large = (set(pages_by_url(tmp_path / share)) for share in ("0.1", "0.5"))
    assert small < large
    assert 60 < len(small) < 140 and 430 < len(large) < 570


def test_a_page_past_the_parse_limit_is_listed_and_copied(tmp_path):
    bomb = gzip.compress(b"<a href=/x>x</a>" + b" " * (65 << 20), 1)
    encoded = {"http": {"Content-Encoding": "gzip"}}
    archive = write_warc(
        tmp_path / "a.warc.gz",
        response("http://h.test/page", bomb, **encoded),
        response("http://h.test/film", bomb, content_type="video/mp4", **encoded),
    )
    counts = run(archive, tmp_path / "out")["counts"]
    assert [(row["url"], row["reason"]) for row in rows(tmp_path / "out", "errors")] == [
        ("http://h.test/page", "too_large")
    ]
    assert (counts["pages"], counts["links"], counts["damaged_ranges"]) == (2, 0, 0)
    assert set(members(archive)) <= set(members(tmp_path / "out/warc/a.warc.gz"))


def test_a_large_file_in_ranges_never_takes_a_stored_archive_for_records(tmp_path):
    noise = random.Random(1)
    inner = gzipped(*(response(f"http://inner.test/{n}", noise.randbytes(50_000)) for n in range(100)))
    outer = [response(f"http://outer.test/{n}", f"<a href=/{n + 1}>on</a>") for n in range(6)]
    outer.insert(3, response("http://outer.test/stored.warc.gz", inner, content_type="application/warc"))
    archive = tmp_path / "a.warc.gz"
    archive.write_bytes(b"".join(gzip.compress(each, 0) for each in outer))
    counts = run(archive, tmp_path / "out", workers=2)["counts"]
    assert {page["host"] for page in rows(tmp_path / "out", "pages")} == {"outer.test"}
    assert (counts["records"], counts["links"], counts["errors"]) == (7, 6, 0)
    assert set(members(archive)) <= set(members(tmp_path / "out/warc/a.warc.gz"))


class TestOverwrite:
    def test_it_removes_only_what_warcgraph_wrote(self, tmp_path, archive):
        run(write_warc(tmp_path / "old.warc.gz", *RECORDS), tmp_path / "out")
        mine = ["notes.txt", "links/README", "warc/mine.warc.gz", "_work/todo.txt", "damaged/x-1-2.txt"]
        for path in (tmp_path / "out" / name for name in mine):
            path.parent.mkdir(exist_ok=True)
            path.write_text("mine")
        manifest = run(archive, tmp_path / "out", overwrite=True)
        assert files(tmp_path / "out") == {"manifest.json", *mine, *(entry["path"] for entry in manifest["files"])}

    @pytest.mark.parametrize("name", ["manifest.json", "report.html", "warc/a.warc.gz", "links/part-0000000.parquet"])
    def test_someone_elses_file_under_one_of_our_names_is_kept(self, tmp_path, archive, name):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("{}")
        with pytest.raises(UsageError, match=name):
            run(archive, tmp_path, overwrite=True)
        assert files(tmp_path) == {name}

    def test_a_run_cannot_replace_its_own_input(self, tmp_path, archive):
        run(archive, tmp_path)
        before = contents(tmp_path)
        with pytest.raises(UsageError, match="belongs to the run that would be replaced"):
            run(tmp_path / "warc", tmp_path, overwrite=True)
        assert contents(tmp_path) == before
