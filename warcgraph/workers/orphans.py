"""A worker must not outlive its parent, even one that was killed with no time to clean up."""

import fcntl
import os
import sys
import threading
import time

_POLL_SECONDS = 0.25


def end_with_parent(parent: int, lifeline: int) -> None:
    """`lifeline` is the reading end of a pipe that the parent holds open, and never writes to."""
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()
    if sys.platform == "linux":
        # No thread runs while native code is stalled, but the SIGIO for the closed pipe still ends the process.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _watch(parent: int) -> None:
    # Not a read of the lifeline, which a process that the parent has forked would keep open.
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)
