"""The library behind the warcgraph job. It never imports Beam.

Its parts are packages of their own: `warc`, `parsers`, `urls`, `graph`, `watch` and `spider`.
"""

from warcgraph.errors import UsageError, WarcgraphError
from warcgraph.job import Job
from warcgraph.settings import Settings

__all__ = ["Job", "Settings", "UsageError", "WarcgraphError"]
