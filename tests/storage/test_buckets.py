"""What is particular to S3 and Cloud Storage."""

import itertools
import random
import sys

import pytest

from tests.storage.files import read, write
from warcgraph import storage
from warcgraph.errors import UsageError

DATA = random.Random(1).randbytes(1 << 20)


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
