"""The wheel and the image. The wheel's dependencies come from the environment that runs the tests."""

import os
import re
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


def test_the_image_is_built_from_files_that_exist_with_the_locked_beam():
    dockerfile = (CHECKOUT / "Dockerfile").read_text()
    sources = [name for line in re.findall(r"^COPY (?!--)(.*) \S+$", dockerfile, re.M) for name in line.split()]
    assert all((CHECKOUT / name).exists() for name in sources)
    assert sorted(sources) == sorted(re.findall(r"^!(.*)", (CHECKOUT / ".dockerignore").read_text(), re.M))
    beam = re.search(r"^ARG BEAM_VERSION=(.*)", dockerfile, re.M)[1]
    assert f'name = "apache-beam"\nversion = "{beam}"' in (CHECKOUT / "uv.lock").read_text()
