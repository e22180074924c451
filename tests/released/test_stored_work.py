"""What users stored with an earlier release still opens, and means the same.

format-1.tar.xz holds what release 0.1.0 made of examples/crawl:
    warcgraph run crawl -o finished
    warcgraph crawl https://news.example/ --archive crawl --max-pages 3 -o site.warc.gz
"""

import tarfile
from pathlib import Path

import pytest

from pipeline import run
from tests.places import EXAMPLE_CRAWL
from tests.runs import contents, rows
from tests.warcs import response, write_warc
from warcgraph import Settings, warc


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def responses(path):
    with path.open("rb") as stream:
        return [(each.url, each.body()) for each in warc.responses(stream)]


def test_a_new_run_gives_the_stored_rows_and_records(stored):
    run(EXAMPLE_CRAWL, stored / "new")
    old, new = contents(stored / "finished"), contents(stored / "new")
    for page in (*old["pages"], *new["pages"]):
        page["source_file"] = Path(page["source_file"]).name
    for table in ("hosts", "domains"):  # The last bits of a rank are up to the processor.
        old[table], new[table] = (
            {row["name"]: row | {"pagerank": round(row["pagerank"], 9)} for row in each[table]} for each in (old, new)
        )
    assert old["links"]
    assert new == old


def test_a_stored_run_answers_questions(stored, cli):
    cli("verify", stored / "finished")
    assert "news.example" in cli("backlinks", stored / "finished", "news.example").stdout
    assert "news.example" in cli("export", stored / "finished", "--format", "graphml", "-o", "-").stdout
    assert "news.example" in cli("report", stored / "finished", "-o", "-").stdout


def test_the_pages_of_a_stored_run_count_as_originals(stored):
    url, body = next(each for each in responses(EXAMPLE_CRAWL / "crawl-1.warc.gz") if b"<a " in each[1])
    later = write_warc(stored / "later.warc.gz", response(url, body + b"<!-- again -->"))
    run(later, stored / "new", Settings(seen=stored / "finished"))
    [copy] = rows(stored / "new", "pages")
    assert copy["duplicate_of"] in {page["page_id"] for page in rows(stored / "finished", "pages")}


def test_a_stored_crawl_goes_on(stored, cli):
    before = responses(stored / "site.warc.gz")
    cli("crawl", "https://news.example/", "--archive", EXAMPLE_CRAWL, "--max-pages", 5, "-o", stored / "site.warc.gz")
    after = responses(stored / "site.warc.gz")
    assert (len(before), len(dict(after)), after[:3]) == (3, 5, before)
