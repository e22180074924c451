"""What the stages have in common."""

import apache_beam as beam

from warcgraph.job import Job


class Stage(beam.PTransform):  # type: ignore[misc]
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job
