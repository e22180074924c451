import csv
import io
import json
import os
import pty

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.graph.runs import make_run, page
from warcgraph.errors import UsageError
from warcgraph.query import write_backlinks

FORMULAS = ["=1+1", "+1", "-2", "@SUM(A1)", "\t=1", "\r=1", " =1", "\u200b=1", "＝1"]
PAGES = [
    page(
        "https://a.org/",
        {"dst": "https://site.com/x", "anchor": 'Café, "the" 店', "rel": "noopener"},
        {"dst": "https://www.site.com/logo.png", "kind": "img"},
        *("https://notsite.com/", "https://site.com.evil.org/", "https://me.github.io/", "https://github.io/"),
        *("https://xn--bcher-kva.de/%C3%BC", {"dst": "http://[::1]/", "dst_host": "[::1]"}, "https://it's.com/"),
    ),
    page("https://b.org/", "http://site.com/x", {"dst": "https://esc.com/", "anchor": "\x1b[2J\u202eno\nway"}),
    page("https://www.site.com/", "https://site.com/x", "https://www.site.com/about"),
    page("https://c.org/", *({"dst": "https://sheet.com/", "anchor": text, "rel": text} for text in FORMULAS)),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    # A name that DuckDB could take for a glob, a partition or the end of a string.
    root = tmp_path_factory.mktemp("runs") / "it's [1]" / "kind=img"
    make_run(root, PAGES, parts=2)
    return root


def text_of(run, target, **options):
    write_backlinks(run, target, stream := io.BytesIO(), **options)
    return stream.getvalue().decode()


def found(run, target, **options):
    return [(row["src"], row["dst"]) for row in json.loads(text_of(run, target, format="json", **options))]


@pytest.mark.parametrize(
    ("target", "options", "count"),
    [
        ("https://site.com/x", {}, 2),
        (" HTTPS://Site.com:443/a/../%78#top ", {}, 2),
        ("site.com/x", {}, 3),
        ("www.site.com", {}, 2),
        ("www.site.com", {"external": True}, 1),
        ("SITE.com", {}, 5),
        ("site.com.", {}, 5),
        ("site.com", {"scope": "host"}, 3),
        ("site.com", {"external": True}, 3),
        ("site.com", {"kinds": ["img"]}, 1),
        ("site.com", {"limit": 2}, 2),
        ("https://www.site.com/any", {"scope": "domain"}, 5),
        ("github.io", {}, 1),
        ("bücher.de/ü", {}, 1),
        ("Bücher.de", {}, 1),
        ("[::1]", {}, 1),
        ("it's.com", {}, 1),
        ("nowhere.com", {}, 0),
    ],
)
def test_a_target_matches_as_url_host_or_domain(run, target, options, count):
    links = found(run, target, **options)
    assert len(links) == count
    assert links == sorted(links)


def test_a_row_has_the_anchor_rel_and_time(run):
    assert json.loads(text_of(run, "https://site.com/x", format="jsonl").splitlines()[0]) == {
        "src": "https://a.org/",
        "dst": "https://site.com/x",
        "anchor": 'Café, "the" 店',
        "rel": "noopener",
        "kind": "a",
        "nofollow": False,
        "crawled_at": "2026-01-01T00:00:00Z",
        "page_id": "p0",
    }


def test_a_target_is_normalized_by_the_rules_of_the_run(tmp_path):
    rules = {"rules": ["removeWWW", "removeTrailingSlash"], "replacements": [{"match": "/old", "replacement": "/new"}]}
    make_run(tmp_path, [page("https://a.org/", "https://site.com/new", "https://sub.site.com/z")], normalizer=rules)
    expected = [("https://a.org/", "https://site.com/new")]
    assert found(tmp_path, "https://www.site.com/old/") == found(tmp_path, "www.site.com") == expected


@pytest.mark.parametrize(
    "target", ["", "ftp://site.com/", "not a host", "*.site.com", ".site.com", "https://", "\udcff"]
)
def test_a_target_that_no_link_can_have_is_refused(run, target):
    with pytest.raises(UsageError, match="URL, host or domain"):
        found(run, target)


def test_csv_holds_no_formula(run):
    rows = list(csv.DictReader(io.StringIO(text_of(run, "sheet.com"), newline="")))
    assert (
        sorted(row["anchor"] for row in rows)
        == sorted(row["rel"] for row in rows)
        == sorted(f"'{each}" for each in FORMULAS)
    )


@settings(max_examples=10)
@given(st.lists(st.text().map("x".__add__), min_size=1, max_size=30))
def test_any_anchor_survives_csv_and_json(tmp_path_factory, anchors):
    root = tmp_path_factory.mktemp("run")
    make_run(root, [page("https://a.org/", *({"dst": "https://b.org/", "anchor": anchor} for anchor in anchors))])
    for rows in (
        csv.DictReader(io.StringIO(text_of(root, "b.org"), newline="")),
        json.loads(text_of(root, "b.org", format="json")),
    ):
        assert sorted(row["anchor"] for row in rows) == sorted(anchors)


def test_a_long_result_is_whole_and_sorted(tmp_path):
    pages = [page(f"https://a.org/{number}", *["https://b.org/"] * 100) for number in range(250)]
    make_run(tmp_path, pages, parts=3)
    assert found(tmp_path, "b.org") == sorted([(each["url"], "https://b.org/") for each in pages] * 100)


def test_a_table_sends_no_control_character_to_the_terminal(run):
    assert text_of(run, "https://esc.com/", format="table").splitlines()[1].split() == [
        "https://b.org/",
        "�[2J�no�way",
        "a",
    ]


def test_the_command_writes_a_table_to_a_terminal_and_csv_to_a_pipe(run, cli):
    piped = cli("backlinks", run, "site.com", "--limit", 1)
    assert piped.stdout.startswith("src,dst,anchor,rel,")
    assert piped.stderr == "5 links from 3 pages on 3 hosts to the domain site.com; 1 shown\n"
    screen, terminal = pty.openpty()
    with open(screen, "rb", 0) as shown, open(terminal, "wb"):
        cli("backlinks", run, "site.com", preexec_fn=lambda: os.dup2(terminal, 1))
        assert shown.read(100).split()[:3] == [b"SRC", b"ANCHOR", b"REL"]


def test_wrong_usage_and_a_damaged_run_get_one_line(tmp_path, cli):
    assert "no finished run" in cli("backlinks", tmp_path, "a.org", expect=2).stderr
    make_run(tmp_path, PAGES)
    assert "did you mean img?" in cli("backlinks", tmp_path, "a.org", "--kinds", "imgs", expect=2).stderr
    (tmp_path / "links" / "0.parquet").write_bytes(b"no table")
    [line] = cli("backlinks", tmp_path, "a.org", expect=1).stderr.splitlines()
    assert "0.parquet" in line


def test_kinds_from_python_are_read_as_on_the_command_line(run):
    for kinds in ("img", ["IMG"], "img,script"):
        assert found(run, "site.com", kinds=kinds) == [("https://a.org/", "https://www.site.com/logo.png")]
    with pytest.raises(UsageError, match="did you mean img"):
        found(run, "site.com", kinds=["image"])
    with pytest.raises(UsageError, match="limit"):
        found(run, "site.com", limit=-1)


@pytest.mark.parametrize(("name", "format"), [("a.JSON", "json"), ("a.jsonl", "jsonl"), ("a.txt", "csv")])
def test_an_output_file_gets_the_format_of_its_ending(run, cli, tmp_path, name, format):
    assert cli("backlinks", run, "site.com", "-o", tmp_path / name).stdout == ""
    assert (tmp_path / name).read_text("utf-8") == text_of(run, "site.com", format=format)
