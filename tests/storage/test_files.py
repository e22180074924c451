"""What holds on every kind of storage that can be written."""

import errno
import itertools
import os
import random
import subprocess
import sys

import pytest

from warcgraph import storage
from warcgraph.errors import UsageError

DATA = random.Random(1).randbytes(1 << 20)


@pytest.fixture(params=["plain", "file", "s3", "gcs"])
def root(request, tmp_path):
    if request.param in ("s3", "gcs"):
        return request.getfixturevalue(request.param)
    folder = tmp_path / "a folder"
    return folder.as_uri() if request.param == "file" else str(folder)


def write(path, data=b"x"):
    with storage.create(path) as stream:
        stream.write(data)
    return path


def read(path):
    with storage.open_file(path) as stream:
        return stream.read()


def names(files, root):
    return sorted(file.path.removeprefix(f"{root}/") for file in files)


@pytest.mark.parametrize("copies", [0, 1, 33])
def test_a_file_reads_back_as_written(root, copies):
    path = write(storage.join(root, "deep", "file.warc.gz"), DATA * copies)
    assert storage.stat(path).size == len(DATA) * copies
    assert read(path) == DATA * copies


def test_odd_names_are_no_patterns_or_escapes(root):
    paths = [write(storage.join(root, name), name.encode()) for name in ("a b", "x[1]", "x1", "ü#+", "100%41")]
    assert [read(path).decode() for path in paths] == [storage.base_name(path) for path in paths]
    assert sorted(storage.walk(root), key=str) == sorted(map(storage.stat, paths), key=str)
    assert names(storage.glob(f"{root}/x[1]"), root) == ["x[1]"]


def test_an_error_while_writing_leaves_the_old_file(root):
    path = write(f"{root}/file", b"old")
    with pytest.raises(KeyError), storage.create(path) as stream:
        stream.write(DATA)
        raise KeyError
    assert read(path) == b"old"
    assert names(storage.walk(root), root) == ["file"]


def test_a_killed_writer_publishes_nothing_and_held_little_memory(root):
    script = """
import os, sys, tracemalloc
from warcgraph import storage
with storage.create(sys.argv[1]) as stream:
    tracemalloc.start()
    for _ in range(64):
        stream.write(bytes(1 << 20))
    print(tracemalloc.get_traced_memory()[1], flush=True)
    os.kill(os.getpid(), 9)
"""
    done = subprocess.run([sys.executable, "-c", script, f"{root}/file"], capture_output=True)
    assert done.returncode == -9
    assert int(done.stdout) < 4 << 20
    assert storage.stat(f"{root}/file") is None


def test_folders_and_missing_files_have_no_status(root):
    write(f"{root}/folder/file")
    assert [storage.stat(root + name) for name in ("", "/folder", "/folder/", "/gone")] == [None] * 4
    assert list(storage.walk(f"{root}/gone")) == list(storage.walk(f"{root}/folder/file")) == []
    with pytest.raises(FileNotFoundError, match="gone"):
        storage.open_file(f"{root}/gone")


def test_a_walk_stays_in_its_folder(root):
    for name in ("run/a", "run/deep/er/b", "run2/c"):
        write(f"{root}/{name}")
    assert names(storage.walk(f"{root}/run"), root) == ["run/a", "run/deep/er/b"]


def test_globs_match_as_in_a_shell(root):
    for name in ("a.gz", "b.txt", ".c.gz", "2024/d.gz", "2024/x/e.gz", "2025/f.gz"):
        write(f"{root}/{name}")
    expected = {
        "*.gz": "a.gz",
        "?.*": "a.gz b.txt",
        ".*": ".c.gz",
        "*/*.gz": "2024/d.gz 2025/f.gz",
        "**/*.gz": "2024/d.gz 2024/x/e.gz 2025/f.gz a.gz",
        "202[4]/**/e.gz": "2024/x/e.gz",
        "*4": "2024/d.gz 2024/x/e.gz",
        "*5/**": "2025/f.gz",
        "*.warc": "",
    }
    assert {each: " ".join(names(storage.glob(f"{root}/{each}"), root)) for each in expected} == expected


def test_a_move_replaces_its_target_and_happens_once(root):
    source, target = write(f"{root}/source", b"new"), write(f"{root}/to/target", b"old")
    storage.move(source, target)
    with pytest.raises(FileNotFoundError):
        storage.move(source, target)
    storage.move(target, target)
    assert read(target) == b"new"
    storage.remove(target)
    storage.remove(target)
    assert list(storage.walk(root)) == []


def test_an_s3_object_that_is_replaced_while_open_is_an_error(s3):
    path = write(f"{s3}/file", DATA)
    before = storage.stat(path)
    with storage.open_file(path) as stream:
        write(path, DATA[::-1])
        with pytest.raises(OSError, match=f"changed.*{path}"):
            stream.read()
    assert storage.stat(path).version != before.version


def test_a_gcs_download_survives_faults_and_insists_on_one_generation(gcs, site, monkeypatch):
    # The emulator ignores conditions on downloads.
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", site.url)
    site.files["/storage/v1/b/bucket/o/file"] = b'{"size": "%d", "generation": "7"}' % len(DATA)
    site.files["/download/storage/v1/b/bucket/o/file"] = DATA
    with storage.open_file("gs://bucket/file") as stream:
        site.faults = iter([503, None, "drop", "drop"])
        assert stream.read() == DATA
    assert all("ifGenerationMatch=7" in path for path, _ in site.requests if path.startswith("/download"))
    with storage.open_file("gs://bucket/file") as stream, pytest.raises(OSError, match=r"changed.*gs://bucket/file"):
        site.faults = itertools.repeat(412)
        stream.read()


@pytest.mark.parametrize("kind", ["s3", "gcs"])
def test_a_missing_bucket_is_named(request, kind):
    path = f"{request.getfixturevalue(kind)}-gone/file"
    with pytest.raises(FileNotFoundError, match=path):
        write(path)


def test_s3_options_win_over_aws_options_and_the_environment(s3, s3_endpoint, site, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", site.url)
    storage.configure({"aws_endpoint_url": site.url, "s3_endpoint_url": s3_endpoint, "s3_disable_ssl": False})
    assert read(write(f"{s3}/file")) == b"x"
    assert not site.requests


def test_an_s3_download_goes_on_where_it_broke_off(aws_keys, site):
    storage.configure({"s3_endpoint_url": site.url, "s3_access_key_id": "GIVEN", "s3_secret_access_key": "too"})
    site.files["/bucket/file"] = DATA
    site.faults = iter(["drop", "no body", "drop"])
    assert read("s3://bucket/file") == DATA
    assert all("Credential=GIVEN/" in headers["Authorization"] for _, headers in site.requests)


def test_s3_is_read_unsigned_where_there_are_no_keys(aws_keys, site, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    storage.configure({"s3_endpoint_url": site.url})
    site.files["/bucket/file"] = b"public"
    assert read("s3://bucket/file") == b"public"
    assert "Authorization" not in site.requests[0][1]
    site.faults = iter([403])
    with pytest.raises(PermissionError, match="no AWS credentials"):
        read("s3://bucket/file")


def test_keys_in_a_buckets_url_are_refused_and_not_shown(aws_keys):
    with pytest.raises(UsageError, match=r"^s3://bucket/file: keys do not go"):
        storage.stat("s3://KEY:se/cret@bucket/file")


@pytest.mark.parametrize(("path", "module", "extra"), [("s3://b/k", "boto3", "s3"), ("gs://b/k", "google.auth", "gcs")])
def test_a_missing_extra_is_named(monkeypatch, path, module, extra):
    monkeypatch.delitem(sys.modules, f"warcgraph.storage.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UsageError, match=rf"pip install '\.\[{extra}\]'"):
        storage.stat(path)


def test_an_unknown_scheme_gets_the_nearest_one():
    with pytest.raises(UsageError, match="did you mean gs"):
        storage.stat("gcs://bucket/file")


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
