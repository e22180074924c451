"""The progress bar."""

import contextlib
import sys
import threading
from collections.abc import Iterator

from warcgraph.workers import Pool

_LOG_INTERVAL = 30.0
_FORMAT = "{desc} {percentage:3.0f}% |{bar}| {n_fmt}B of {total_fmt}B, {rate_fmt}, {remaining} left"


@contextlib.contextmanager
def show_progress(pool: Pool, size: int, resumed: bool) -> Iterator[None]:
    if resumed:
        print("Going on with the unfinished run.", file=sys.stderr)
    finished = threading.Event()
    thread = threading.Thread(target=_follow, args=(pool, size, finished), daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _follow(pool: Pool, size: int, finished: threading.Event) -> None:
    """A bar on a terminal; in a log, a line now and then."""
    is_terminal = sys.stderr.isatty()
    interval = 0.2 if is_terminal else _LOG_INTERVAL
    if not is_terminal and finished.wait(interval):
        return
    from tqdm import tqdm

    for stage, name in enumerate(("Parsing", "Writing")):
        with tqdm(
            desc=name,
            total=size,
            initial=min(pool.progress()[stage], size),
            unit="B",
            unit_scale=True,
            bar_format=_FORMAT if is_terminal else f"{_FORMAT}\n",
            smoothing=0.05,
            leave=False,
        ) as bar:
            while not finished.wait(interval) and not any(pool.progress()[stage + 1 :]):
                bar.update(min(pool.progress()[stage], size) - bar.n)
        if finished.is_set():
            return
