"""Submits the job to a runner other than the local one."""

from collections.abc import Callable

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions


def run_on_cluster(build: Callable[[beam.Pipeline], None], options: PipelineOptions) -> bool:
    """Whether the job has finished."""
    pipeline = beam.Pipeline(options=options)
    build(pipeline)
    return bool(pipeline.run().wait_until_finish() == "DONE")
