"""The stages inside a pipeline of your own, with one more step: counting the most common anchor texts.

python examples/own_pipeline.py examples/crawl anchors-run
"""

import sys

import apache_beam as beam
import pyarrow.compute as pc
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from transforms import AnnotateArchives, CommitRun, FindDuplicates, ParsePages, PlanParts
from warcgraph import Job, Settings
from warcgraph.parquet import read_batches


def count_anchors(files, job):
    """Links stay in Arrow batches; only their sums become Beam elements."""
    for batch in read_batches(job.folder, files.links, ["anchor"]):
        for entry in pc.value_counts(batch["anchor"].drop_null()).to_pylist():
            yield entry["values"], entry["counts"]


source, output = sys.argv[1:]
job = Job(output, Settings(keep_nofollow=True, no_warc=True))

with beam.Pipeline(FnApiRunner()) as pipeline:
    shards = pipeline | PlanParts(job, source) | ParsePages(job)
    verdicts = shards | FindDuplicates(job)
    tables, written = (shards, verdicts) | AnnotateArchives(job)
    _ = written | CommitRun(job)
    _ = (
        tables
        | beam.FlatMap(count_anchors, job)
        | beam.CombinePerKey(sum)
        | beam.combiners.Top.Of(5, key=lambda pair: pair[::-1])
        | beam.FlatMap()
        | beam.MapTuple(lambda anchor, links: print(links, anchor))
    )
