import errno
import os
import subprocess
import sys

import pytest

from tests.storage.files import names, write
from warcgraph import storage


def test_no_client_library_is_imported_for_local_files():
    script = "import sys; from warcgraph import storage; storage.stat('.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"httpx", "boto3", "google.auth"} & set(loaded)


def test_a_walk_follows_links_and_enters_each_folder_once(tmp_path, caplog):
    root = tmp_path / "root"
    write(f"{root}/real/a")
    write(f"{tmp_path}/elsewhere/b")
    for link, target in {"alias": "real", "real/up": "..", "out": "../elsewhere", "self": "self", "cut": "no"}.items():
        (root / link).symlink_to(target)
    assert names(storage.walk(str(root)), root) == ["out/b", "real/a"]
    assert f"{root}/cut is a link to nothing" in caplog.text


def test_an_unreadable_folder_is_an_error(tmp_path, monkeypatch):
    write(f"{tmp_path}/closed/a")
    scandir = os.scandir

    def refuse(path):  # File modes do not stop root.
        if path.endswith("closed"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    with pytest.raises(PermissionError, match="closed"):
        list(storage.walk(str(tmp_path)))
    with pytest.raises(PermissionError, match="closed"):
        storage.glob(f"{tmp_path}/*/a*")


def test_a_write_that_finds_no_room_names_the_file_and_leaves_nothing(tmp_path):
    script = """
import resource, sys
from warcgraph import storage
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
with storage.create(sys.argv[1]) as stream:
    stream.write(bytes(2000))
"""
    done = subprocess.run([sys.executable, "-B", "-c", script, tmp_path / "file"], capture_output=True, text=True)
    assert done.stderr.endswith(f"File too large: '{tmp_path}/file'\n")
    assert not list(tmp_path.iterdir())
