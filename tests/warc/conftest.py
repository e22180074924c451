import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def tool():
    """The path of another project's program, in an environment of its own: their pins clash with ours."""

    def locate(package, program):
        if not shutil.which("uv"):
            pytest.skip(f"needs uv, to run {package}")
        command = ["uv", "tool", "run", "--python", "3.11", "--with", "setuptools<80", "--from", package, "python"]
        done = subprocess.run([*command, "-c", "import sys; print(sys.prefix)"], capture_output=True, text=True)
        if done.returncode:
            pytest.skip(f"cannot install {package}: {done.stderr[-200:]}")
        return f"{done.stdout.strip()}/bin/{program}"

    return locate
