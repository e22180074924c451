"""The application: options, the Beam graph, runner set-up and the command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.launch import run

__all__ = ["run"]


def __getattr__(name: str) -> Any:
    # On use, since every command imports this package and most need nothing of the job.
    if name == "run":
        from pipeline.launch import run

        return run
    raise AttributeError(f"module 'pipeline' has no attribute {name!r}")
