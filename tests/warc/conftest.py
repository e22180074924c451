import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def tool():
    """The path of another project's program, in an environment of its own: their pins clash with ours."""

    def locate(package, program):
        if not shutil.which("uv"):
            pytest.skip(f"needs uv, to run {package}")
        for where in (["--offline"], []):
            command = ["uv", "tool", "run", *where, "--python", "3.11", "--with", "setuptools<80", "--from", package]
            done = subprocess.run([*command, "python", "-c", "import sys; print(sys.prefix)"], capture_output=True)
            if done.returncode == 0:
                return f"{done.stdout.decode().strip()}/bin/{program}"
        pytest.skip(f"cannot install {package}: {done.stderr[-200:]}")

    return locate
