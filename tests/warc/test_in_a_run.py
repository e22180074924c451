"""The archive layer as the job uses it."""

import csv
import gzip
import io
import json
import shutil
from collections import Counter

import httpx
import pytest

from pipeline import run
from tests.runs import rows
from tests.tools import wayback
from tests.warc.archives import CONTAINERS, counts_by_other_readers, holder_of, pages, read, serialized
from tests.warcs import gzipped, response, write_warc
from warcgraph import warc
from warcgraph.settings import Settings

BODY = pages(1, size=3000)[0].rpartition(b"<p>")[2][:-4]
COPIES = [
    response("http://site.test/first", BODY),
    response("http://site.test/other", "<p>other"),
    response("http://site.test/copy", BODY, date="2026-02-01T00:00:00Z"),
]


@pytest.fixture(scope="module")
def with_revisit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("revisit")
    run([write_warc(folder / "a.warc.gz", *COPIES)], folder / "out", Settings(duplicates="revisit"))
    assert [each.record.type for each in warc.responses(io.BytesIO(output_of(folder / "out")))][2] == "revisit"
    return folder / "out"


def output_of(folder):
    (path,) = (folder / "warc").iterdir()
    return path.read_bytes()


def test_every_real_archive_gives_its_records_or_an_error_row(shared, cli, tmp_path):
    archives, out = shared / "data" / "archives", tmp_path / "out"
    with (archives / "manifest.tsv").open() as manifest:
        known = {str(archives / row["path"]): row for row in csv.DictReader(manifest, delimiter="\t")}
    assert "Traceback" not in cli("run", *known, "-o", out, expect=3).stderr
    inputs = json.loads((out / "manifest.json").read_text())["inputs"]
    assert {each["path"] for each in inputs} == set(known)
    with_errors = {row["source_file"] for row in rows(out, "errors")}
    for each in inputs:
        row, data = known[each["path"]], (out / each["warc_file"]).read_bytes()
        records, damage = read(data)
        assert (counts_by_other_readers(data), damage) == ((len(records), len(records)), [])
        best = max(int(row[name].split()[0]) for name in ("records_warcio", "records_fastwarc_quirks"))
        assert sum(not record.is_annotation for record in records) >= best or each["path"] in with_errors
    cli("verify", out)


def test_damaged_ranges_are_listed_and_saved_as_found(tmp_path):
    first, last = gzipped(COPIES[0]), gzipped(COPIES[2])[:-30]
    (tmp_path / "a.warc.gz").write_bytes(first + b"garbage" + gzipped(COPIES[1]) + last)
    run([tmp_path / "a.warc.gz"], tmp_path / "out")
    assert [row["reason"] for row in rows(tmp_path / "out", "errors")] == ["garbage", "cut_off"]
    saved = [path.read_bytes() for path in (tmp_path / "out" / "damaged").rglob("*") if path.is_file()]
    assert (sorted(saved), len(rows(tmp_path / "out", "pages"))) == (sorted([b"garbage", last]), 2)


@pytest.mark.parametrize("first", ["metadata", "headers"])
@pytest.mark.parametrize("second", ["metadata", "headers"])
def test_a_run_on_its_own_output_stacks_nothing(tmp_path, first, second):
    source = write_warc(tmp_path / "a.warc.gz", *COPIES)
    run([source], tmp_path / "once", Settings(annotate=first))
    run([tmp_path / "once" / "warc"], tmp_path / "twice", Settings(annotate=second))
    data = output_of(tmp_path / "twice")
    assert gzip.decompress(data).count(b"Warcgraph-Annotation:") == 3
    assert Counter(each.type for each in read(data)[0])["metadata"] == (3 if second == "metadata" else 0)
    read_back = [(each.digest, each.is_duplicate) for each in warc.responses(io.BytesIO(data))]
    assert read_back == [(row["digest"], row["is_duplicate"]) for row in rows(tmp_path / "twice", "pages")]
    assert [flag for _, flag in read_back] == [False, False, True]


def test_every_container_comes_out_with_its_records_unchanged(tmp_path):
    records = [*pages(4), holder_of(gzipped(*pages(3)))]
    for number, pack in enumerate(CONTAINERS.values()):
        (tmp_path / f"{number}[x].warc").write_bytes(pack(records))
    run(sorted(tmp_path.iterdir()), tmp_path / "out")
    outputs = [read(path.read_bytes())[0] for path in (tmp_path / "out" / "warc").iterdir()]
    assert [serialized(r for r in each if not r.is_annotation) for each in outputs] == [records] * len(CONTAINERS)


def test_cut_finds_a_runs_pages_and_a_revisits_body(cli, with_revisit):
    assert cli("cut", with_revisit, "--url", "http://SITE.test/other", text=False).stdout == COPIES[1]
    copy = rows(with_revisit, "pages")[2]["page_id"]
    assert cli("cut", with_revisit, "--page-id", copy, "--payload", text=False).stdout == BODY


def test_cut_reads_the_input_of_a_run_that_wrote_no_warc(cli, tmp_path):
    run([write_warc(tmp_path / "a.warc.gz", *COPIES)], tmp_path / "out", Settings(no_warc=True))
    assert cli("cut", tmp_path / "out", "--url", "http://site.test/copy", text=False).stdout == COPIES[2]


def flip(path):
    data = bytearray(path.read_bytes())
    data[4] ^= 1
    path.write_bytes(data)


def miscount(path):
    path.write_text(path.read_text().replace('"duplicates": 1', '"duplicates": 0'))


@pytest.mark.parametrize(
    ("pattern", "spoil", "message"),
    [
        ("warc/*", flip, "CRC32C"),
        ("pages/*", flip, "CRC32C"),
        ("links/*", lambda path: path.unlink(), "is missing"),
        ("links/*", lambda path: shutil.copy(path, path.with_name("stray.parquet")), "not in the manifest"),
        ("manifest.json", miscount, "counts 0 duplicates"),
        ("manifest.json", flip, "is no warcgraph manifest"),
    ],
)
def test_verify_finds_what_changed_in_a_run(cli, with_revisit, tmp_path, pattern, spoil, message):
    out = shutil.copytree(with_revisit, tmp_path / "out")
    spoil(next(out.glob(pattern)))
    assert message in cli("verify", out, expect=1).stdout


def test_pywb_replays_a_page_that_became_a_revisit(cli, with_revisit, tmp_path):
    collection = tmp_path / "collections" / "run"
    shutil.copytree(with_revisit / "warc", collection / "archive")
    cli("index", with_revisit, "-o", collection / "indexes" / "index.cdxj")
    with wayback(tmp_path) as pywb:
        replayed = httpx.get(f"{pywb}/run/20260201000000id_/http://site.test/copy", trust_env=False, timeout=60)
    assert replayed.content == BODY
