import json
import re

from pipeline import flex
from tests.places import EXAMPLE_CRAWL, SCRIPTS


def test_the_published_metadata_follows_the_options():
    published = json.loads((SCRIPTS / "dataflow/metadata.json").read_text())
    assert published == flex.metadata(), "run: python -m pipeline.flex > scripts/dataflow/metadata.json"


def test_choices_are_checked_before_a_launcher_starts():
    [pattern] = next(each["regexes"] for each in flex.metadata()["parameters"] if each["name"] == "digest")
    assert re.match(pattern, "bubing")
    assert not re.match(pattern, "bubing2")


def test_parameters_become_a_runs_settings(tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    parameters = {
        "inputs": ", ".join(map(str, sorted(EXAMPLE_CRAWL.glob("*.gz"))[:2])),
        "output": tmp_path,
        "no_warc": "true",
        "keep_nofollow": "false",
        "only_url": "t{1,2}p",
        "only_status": "200,3xx",
        "since": "",
    }
    assert flex.launch([f"--{name}={value}" for name, value in parameters.items()]) == 0
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    expected = {"no_warc": True, "keep_nofollow": False, "only_url": ["t{1,2}p"], "only_status": ["200", "3xx"]}
    assert expected.items() <= manifest["settings"].items()
    assert len(manifest["inputs"]) == 2
