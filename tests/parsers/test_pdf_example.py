import io
import os
import subprocess
import sys
import zipfile

from pypdf import PdfWriter
from pypdf.annotations import Link

from tests.places import EXAMPLES
from tests.runs import rows
from tests.warcs import response, write_warc

EXAMPLE = EXAMPLES / "pdf-parser"


def pdf(target):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    writer.add_annotation(0, Link(rect=(0, 0, 10, 10), url=target))
    writer.add_metadata({"/Title": "A paper"})
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


def test_the_installed_example_runs_in_worker_processes(cli, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=EXAMPLE, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    (site / "process_id.py").write_text("import os\ndef parsed_in(text): return f'{os.getpid()} {os.getppid()}'")
    for n in range(2):
        write_warc(
            tmp_path / f"in/{n}.warc.gz",
            response(f"http://h.test/{n}.pdf", pdf(f"../cited/{n}"), content_type=["application/pdf", None][n]),
            response(f"http://h.test/{n}-bad.pdf", b"%PDF-1.4 and no more", content_type="application/pdf"),
        )
    environment = os.environ | {"PYTHONPATH": str(site)}
    options = ("--workers", 2, "--text-processor", "process_id:parsed_in")
    cli("run", tmp_path / "in", "-o", out := tmp_path / "out", *options, env=environment)
    assert sorted(link["dst"] for link in rows(out, "links")) == ["http://h.test/cited/0", "http://h.test/cited/1"]
    assert [error["reason"] for error in rows(out, "errors")] == ["parse_failed"] * 2
    parsed = [page for page in rows(out, "pages") if page["parser"] == "pdf"]
    assert [page["title"] for page in parsed] == ["A paper"] * 2
    # The command is this process's child, and the workers are not.
    assert all(int(page["parsed_in"].split()[1]) != os.getpid() for page in parsed)
