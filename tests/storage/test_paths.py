import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcgraph import storage
from warcgraph.errors import UsageError


@pytest.mark.parametrize(
    "signed",
    [
        "https://me:secret@host/a.warc",
        "https://secret@host/a.warc",
        "https://me:se/c?r#et@host/a.warc",
        "https://me@home:secret@host/a.warc",
        "https://host/a.warc?X-Amz-Credential=K%2F1&X-Amz-Date=1&X-Amz-Expires=9&X-Amz-Signature=ab",
        "https://host/a.warc?AWSAccessKeyId=K&Signature=ab%3D&Expires=1",
        "https://host/a.warc?X-Goog-Algorithm=G&X-Goog-Signature=ab",
        "https://host/a.warc?Policy=p&Signature=s&Key-Pair-Id=k",
        "https://host/a.warc?sv=2024&sp=r&sr=b&st=1&se=2&spr=https&sig=ab",
        "https://host/a.warc?access_token=t#secret",
    ],
)
def test_credentials_are_removed(signed):
    assert storage.redact(signed) == "https://host/a.warc"
    assert storage.base_name(signed) == "a.warc"


@pytest.mark.parametrize(
    "path",
    ["a:b@c?token=1", "s3://bucket/a@b:c?sig=1", "https://host:8080/a@b", "https://[::1]/a@b", "https://host/get?id=7"],
)
def test_other_paths_stay_as_they_are(path):
    assert storage.redact(path) == path


@pytest.mark.parametrize("query", ["k={}", "key={}", "{}", "{}==", "doc={}&token=1", "token={}", "design={}", "st={}"])
def test_a_value_that_may_be_secret_is_hidden_but_still_tells_files_apart(query):
    first, second = (storage.redact(f"https://host/get?{query.format(value)}") for value in ("zzz1", "zzz2"))
    assert first != second
    assert "zzz" not in first


@given(st.text("ab1:/?&=#~", max_size=30))
def test_redacting_twice_changes_nothing(rest):
    once = storage.redact(f"https://me:pw@host/{rest}")
    assert storage.redact(once) == once


def test_a_base_urls_signature_stays_at_the_end():
    assert storage.join("https://host/crawl/?sig=1", "a", "b.gz") == "https://host/crawl/a/b.gz?sig=1"


def test_only_urls_have_escapes_in_their_names():
    paths = ("https://host/a%20b", "file:///a%20b", "s3://bucket/a%20b", "/a%20b")
    assert [storage.base_name(path) for path in paths] == ["a b", "a b", "a%20b", "a%20b"]


def test_an_unknown_scheme_gets_the_nearest_one():
    with pytest.raises(UsageError, match="did you mean gs"):
        storage.stat("gcs://bucket/file")
