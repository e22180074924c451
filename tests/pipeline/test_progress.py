import re
import threading

from pipeline import progress


def test_a_log_gets_plain_lines_with_rate_and_time_left(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_INTERVAL", 0.01)
    steps, over = [(2_000_000, 0), (8_000_000, 4_000_000)], threading.Event()

    class Pool:
        def progress(self):
            if len(steps) > 1:
                return steps.pop(0)
            over.set()
            return steps[0]

    with progress.show_progress(Pool(), 8_000_000, resumed=False):
        assert over.wait(60)
    parsing, writing, *_ = capsys.readouterr().err.split("\n")
    assert re.fullmatch(r"Parsing  25%, 2.00MB of 8.00MB, +[\d.]+[kMG]B/s, [\d:]+ left", parsing)
    assert re.fullmatch(r"Writing  50%, 4.00MB of 8.00MB, +[\d.]+[kMG]B/s, [\d:]+ left", writing)
