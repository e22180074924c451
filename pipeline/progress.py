"""Progress: a bar on a terminal; in a log, a plain line now and then."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator

from warcgraph.workers import Pool

_STAGES = ("Parsing", "Writing")
_BAR_INTERVAL, _LOG_INTERVAL = 0.2, 30.0
_FORMAT = "{desc} {percentage:3.0f}% |{bar}| {n_fmt}B of {total_fmt}B, {rate_fmt}, {remaining} left"


@contextlib.contextmanager
def show_progress(pool: Pool, size: int, resumed: bool) -> Iterator[None]:
    if resumed:
        print("Going on with the unfinished run.", file=sys.stderr)
    finished = threading.Event()
    thread = threading.Thread(
        target=_draw_bar if sys.stderr.isatty() else _log_lines, args=(pool, size, finished), daemon=True
    )
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _log_lines(pool: Pool, size: int, finished: threading.Event) -> None:
    stage_began, last_look = {0: time.monotonic()}, time.monotonic()
    while not finished.wait(_LOG_INTERVAL):
        from tqdm import tqdm

        progress = pool.progress()
        stage = int(progress[1] > 0)
        began, last_look = stage_began.setdefault(stage, last_look), time.monotonic()
        line = tqdm.format_meter(
            min(progress[stage], size),
            size,
            last_look - began,
            prefix=_STAGES[stage],
            unit="B",
            unit_scale=True,
            bar_format=_FORMAT.replace(" |{bar}|", ","),
        )
        print(line, file=sys.stderr)


def _draw_bar(pool: Pool, size: int, finished: threading.Event) -> None:
    from tqdm import tqdm

    for stage, name in enumerate(_STAGES):
        with tqdm(
            desc=name,
            total=size,
            initial=min(pool.progress()[stage], size),
            unit="B",
            unit_scale=True,
            bar_format=_FORMAT,
            dynamic_ncols=True,
            smoothing=0.05,
            leave=False,
        ) as bar:
            while not finished.wait(_BAR_INTERVAL) and not any(pool.progress()[stage + 1 :]):
                bar.update(min(pool.progress()[stage], size) - bar.n)
        if finished.is_set():
            return
