"""Child processes for the work on pages: they get past the GIL, and a crash or a stall takes only them down."""

from warcgraph.workers.pool import Pool, close_pool, open_pool, pool_for
from warcgraph.workers.process import WorkerLost
from warcgraph.workers.pulse import PagePlace, current_pulse

__all__ = ["PagePlace", "Pool", "WorkerLost", "close_pool", "current_pulse", "open_pool", "pool_for"]
