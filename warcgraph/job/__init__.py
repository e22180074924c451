"""The stages of the job as plain functions, one module each: plan, parse, stitch, group, annotate, commit."""

from warcgraph.job.model import Job, TableFiles, Written

__all__ = ["Job", "TableFiles", "Written"]
