"""Host and domain graphs from the links and pages tables."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam

from transforms import processes
from transforms.stage import Stage
from warcgraph import graph
from warcgraph.job import Job, TableFiles, Written


class FoldGraphs(Stage):
    """Takes `TableFiles`; writes `hosts`, `host_edges`, `domains` and `domain_edges`; gives `Written`."""

    def expand(self, table_files: beam.PCollection) -> beam.PCollection:
        edges = (
            table_files
            | "Sum links" >> beam.FlatMap(_sum_links, self.job)
            | "Group by source" >> beam.GroupByKey()
            | "Write edges" >> _for_each_bucket(graph.write_edges, self.job)
        )
        nodes = (
            edges.onward
            | "Group by node" >> beam.GroupByKey()
            | "Sum degrees" >> _for_each_bucket(graph.sum_nodes, self.job)
        )
        ranks = nodes.onward | "Group by graph" >> beam.GroupByKey() | "Rank" >> beam.Map(_write_ranks, self.job)
        return (edges.written, nodes.written, ranks) | beam.Flatten().with_output_types(Written)


def _sum_links(files: TableFiles, job: Job) -> Iterator[tuple[tuple[str, int, int], object]]:
    yield from processes.call(job, graph.sum_links, job, files)


def _for_each_bucket(function: Callable[..., Any], job: Job) -> beam.PTransform:
    return beam.FlatMap(_split_outputs, function, job).with_outputs("written", main="onward")


def _split_outputs(group: tuple[Any, Iterable[Any]], function: Callable[..., Any], job: Job) -> Iterator[Any]:
    bucket, shares = group
    written, onward = processes.call(job, function, job, bucket, list(shares))
    yield beam.pvalue.TaggedOutput("written", written)
    yield from onward


def _write_ranks(group: tuple[Any, Iterable[Any]], job: Job) -> Written:
    level, buckets = group
    return processes.call(job, graph.write_ranks, job, level, list(buckets))
