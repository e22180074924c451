import subprocess
import sys
from collections import Counter

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from pipeline import run
from pipeline.graph import build_graph
from tests.places import EXAMPLE_CRAWL, EXAMPLES
from tests.runs import contents, rows
from transforms import PlanParts
from warcgraph import Job, UsageError


def test_the_example_adds_its_own_step_to_the_stages(tmp_path):
    command = [sys.executable, EXAMPLES / "own_pipeline.py", EXAMPLE_CRAWL, tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    anchors = Counter(link["anchor"] for link in rows(tmp_path, "links") if link["anchor"] is not None)
    assert printed == [
        f"{count} {anchor}" for count, anchor in sorted(((n, a) for a, n in anchors.items()), reverse=True)[:5]
    ]
    assert (tmp_path / "manifest.json").exists()


def test_groups_that_are_streamed_as_on_a_cluster_give_the_same_rows(tmp_path):
    with beam.Pipeline(FnApiRunner(use_state_iterables=True)) as pipeline:
        build_graph(pipeline, Job(tmp_path / "streamed"), [EXAMPLE_CRAWL])
    run(EXAMPLE_CRAWL, tmp_path / "local")
    assert contents(tmp_path / "streamed") == contents(tmp_path / "local")


def test_a_finished_run_is_refused_when_the_graph_is_built(tmp_path):
    run(EXAMPLE_CRAWL, tmp_path)
    with pytest.raises(UsageError, match="holds a finished run"):
        PlanParts(Job(tmp_path), EXAMPLE_CRAWL)
