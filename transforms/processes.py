"""Sends the heavy part of a DoFn's work to the job's worker processes."""

from collections.abc import Callable
from typing import Any, TypeVar

from warcgraph.job import Job
from warcgraph.workers import pool_for

Result = TypeVar("Result")


def call(job: Job, function: Callable[..., Result], *arguments: Any) -> Result:
    """Run a module-level function of the library in one of `job`'s worker processes, and return its result."""
    pool = pool_for(job)
    try:
        return pool.call(function, *arguments)
    except Exception as error:
        pool.fail(error)
        raise
