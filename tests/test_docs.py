"""Every sample in the docs is run, and every table of columns or options is checked against the code."""

import http.server
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import pytest

from pipeline.arguments import OPTIONS, flag_of
from pipeline.beam_options import BeamOptions
from tests.places import CHECKOUT, EXAMPLES
from warcgraph.tables import SCHEMAS

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
FILE_NAME = re.compile(r"(?:#|<!--) ([\w./-]+\.\w+)(?: -->)?\n")


class Forum(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        page = {"/": '<a class="next" href="/2">next</a>', "/2": "", "/question": ""}.get(self.path)
        body = f'<div class="qbody"><h2><a href="/question">Why {self.path}?</a></h2></div>{page}'.encode()
        self.send_response(404 if page is None else 200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Forum) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("docs")
    shutil.copytree(EXAMPLES, folder / "examples")
    cli("run", "examples/crawl", "-o", "out", cwd=folder)
    return folder


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def succeeds(*command, script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [*command, script], capture_output=True, text=True, env=os.environ | {"PATH": path}, timeout=300
    )
    assert done.returncode == 0, f"{script}\n{done.stderr}"


def check_without_running(script):
    """For commands that need a cluster, a cloud or an installation."""
    succeeds("bash", "-n", "-c", script=script)
    ours = {*map(flag_of, OPTIONS), "--config"}
    for command in re.findall(r"\bwarcgraph run .*", script.replace("\\\n", " ")):
        runner = re.findall(r"--runner[ =](\w+)", command) or ["DirectRunner"]
        beams = [f"{flag}=1" for flag in re.findall(r"(?<= )--[\w-]+(?=[ =][^-])", command) if flag not in ours]
        BeamOptions.read([*beams, f"--runner={runner[0]}"])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_samples_run(page, checkout, site, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(checkout, tmp_path / "checkout"))
    if page.name == "README.md":
        shutil.rmtree("out")
    for language, code in blocks(page):
        code = code.replace("https://example.org", site)
        if named := language in ("toml", "xml", "python") and FILE_NAME.match(code):
            Path(named[1]).write_text(code)
        elif language == "sh":
            succeeds("bash", "-eo", "pipefail", "-c", script=code.replace("uv run ", ""))
        elif language == "python":
            succeeds(sys.executable, "-c", script=code)
        elif language == "sql":
            assert duckdb.connect().execute(code).fetchall(), code
        elif language == "toml":  # An excerpt of an example that has a test of its own.
            assert any(code in path.read_text() for path in EXAMPLES.glob("**/*.toml")), code
        elif language == "bash":
            check_without_running(code)
        else:
            assert language == "text", f"nothing would run this sample:\n{code}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_data_model_gives_each_tables_columns():
    documented = {}
    for section in (CHECKOUT / "docs/data-model.md").read_text().split("\n## "):
        columns = re.findall(r"^\| `(\w+)` \| (string|bool|timestamp|int32|int64|double) \|", section, re.MULTILINE)
        documented |= dict.fromkeys(section.partition("\n")[0].split(", "), columns) if columns else {}
    actual = {table: [(f.name, str(f.type).partition("[")[0]) for f in schema] for table, schema in SCHEMAS.items()}
    assert documented == actual


def test_the_manual_gives_each_option():
    documented = re.findall(r"^\| `(--[\w-]+)", (CHECKOUT / "docs/running.md").read_text(), re.MULTILINE)
    assert set(documented) == {flag_of(name) for name in OPTIONS if name not in ("inputs", "output")} | {"--config"}
