"""The installed command, outside the checkout. Dependencies come from the environment that runs the tests."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.places import CHECKOUT, EXAMPLE_CRAWL
from tests.runs import rows


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv to build and install the wheel")
def test_the_command_of_a_built_wheel_runs_in_a_path_with_a_space(tmp_path):
    environment = tmp_path / "my env"
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, CHECKOUT], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    install = ["uv", "pip", "install", "--quiet", "--no-deps", "--python", environment / "bin/python"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True)
    # A plain path, so that the .pth file which points at the checkout is not followed.
    next(environment.glob("lib/*/site-packages")).joinpath("dependencies.pth").write_text(sysconfig.get_path("purelib"))

    command = [environment / "bin/warcgraph", "run", EXAMPLE_CRAWL, "-o", "out", "--workers", "2"]
    subprocess.run(command, cwd=tmp_path, check=True, env={"PATH": os.defpath})
    assert rows(tmp_path / "out", "links")
    assert "<svg" in (tmp_path / "out/report.html").read_text()
