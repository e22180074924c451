import contextlib
import os
import signal
import subprocess
import sys

import pytest

from tests.places import WARCGRAPH
from tests.warcs import response, write_warc

STALLER = """
import ctypes, os

def visit(text, url):
    print(os.getpid(), flush=True)
    ctypes.PyDLL(None).pause()  # Holds the GIL, as native code can.
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a process on SIGIO")
def test_a_worker_that_is_stalled_in_native_code_ends_with_its_killed_parent(tmp_path):
    (tmp_path / "staller.py").write_text(STALLER)
    write_warc(tmp_path / "in.warc.gz", response("http://h.test/", "<p>text"))
    command = [WARCGRAPH, "run", "in.warc.gz", "-o", "out"]
    with subprocess.Popen([*command, "--text-processor", "staller:visit"], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        worker = int(run.stdout.readline())
        run.kill()
        try:
            # The worker shares the pipe, which therefore closes only when it has ended.
            assert run.communicate(timeout=60)[0] == b""
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
            raise
