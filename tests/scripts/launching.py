"""Runs the launch scripts, and compares the runs that they make."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
SCRIPTS = CHECKOUT / "scripts"
EXAMPLE = CHECKOUT / "examples" / "crawl"
WARCGRAPH = str(Path(sys.executable).with_name("warcgraph"))


def launch(*command, expect=0, cwd=None, **variables):
    """The command's output. The user's own launch settings do not apply, and nothing that it starts outlives it."""
    settings = ("FLINK_", "DATAFLOW_", "GOOGLE_", "WORKERS")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    environment |= {"WARCGRAPH": WARCGRAPH} | {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(280)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        output = log.read()
    assert process.wait() == expect, output[-8000:]
    return output


def contents(folder):
    """A run's counts, each table's rows in one order, and the bytes of its archives."""
    import pyarrow.parquet as pq

    manifest = json.loads((folder / "manifest.json").read_text())
    paths = [entry["path"] for entry in manifest["files"]]
    tables = {path.partition("/")[0] for path in paths if path.endswith(".parquet")}
    return (
        {"counts": manifest["counts"]}
        | {table: sorted(pq.read_table(folder / table).to_pylist(), key=repr) for table in tables}
        | {path: (folder / path).read_bytes() for path in paths if path.startswith(("warc/", "damaged/"))}
    )
