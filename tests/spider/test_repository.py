import contextlib
import sqlite3

import pytest

from warcgraph.errors import UsageError
from warcgraph.spider import UrlRepository


def test_the_repository_knows_pages_by_normalized_url_and_parameters(tmp_path):
    with UrlRepository(tmp_path / "state") as repository:
        repository.put("HTTP://t:80/%7e#top", "old")
        repository.put("http://t/~", "new é")
        repository.put("http://t/~", "posted", {"a": 1, "b": 2})
        with pytest.raises(UsageError, match="another crawl"):
            UrlRepository(tmp_path / "state")
    with UrlRepository(tmp_path / "state") as repository:
        assert len(repository) == 2
        assert repository.get("http://t/%7E").text == "new é"
        assert repository.get("http://t/~", {"b": "2", "a": "1"}).text == "posted"
        assert not repository.exists("http://t/~", {"a": "1&b=2"})
        with pytest.raises(KeyError):
            repository.get("http://t/other")


def test_the_in_operator_normalizes_the_url():
    with UrlRepository() as repository:
        repository.put("http://a.test/", "page")
        assert ("HTTP://A.test/#top" in repository, "http://b.test/" in repository) == (True, False)


def test_another_database_is_not_taken_for_the_state(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "mine.db")) as database:
        database.execute("CREATE TABLE pages (mine)")
    with pytest.raises(UsageError, match="another program's database"):
        UrlRepository(tmp_path / "mine.db")
