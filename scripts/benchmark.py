"""The whole job beside the three programs of ../shared/bench.

uv run scripts/benchmark.py WORK_DIR [--pages 40000] [--rounds 3] [--chart docs/benchmark.svg]
"""

import argparse
import sys
from pathlib import Path

from measuring import SHARED, WARCGRAPH, Timing, compare, describe_machine, make_crawl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="where the crawl is made, once, and the output goes")
    parser.add_argument("--pages", type=int, default=40_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="write a bar chart, as SVG")
    args = parser.parse_args()

    shards, output = make_crawl(args.work, args.pages), args.work / "out"
    print(f"{args.pages:,} pages, median of {args.rounds}; {describe_machine()}\n")
    commands = {
        "warcgraph": [WARCGRAPH, "run", *shards, "-o", output],
        "floor.py": [sys.executable, SHARED / "bench/floor.py", *shards],
        "links_script.py": [sys.executable, SHARED / "bench/links_script.py", output, *shards],
        "stock_beam.py": [sys.executable, SHARED / "bench/stock_beam.py", output, *shards],
    }
    timings = compare(commands, args.rounds, output)
    if args.chart:
        args.chart.write_text(chart(timings))


def chart(timings: dict[str, Timing]) -> str:
    ordered = sorted(timings.items(), key=lambda item: item[1].seconds)
    bars = []
    for row, (name, timing) in enumerate(ordered):
        top, width = 12 + 32 * row, 440 * timing.seconds / ordered[-1][1].seconds
        bars.append(
            f'<text x="120" y="{top + 16}" text-anchor="end">{name}</text>'
            f'<rect x="130" y="{top}" width="{width:.0f}" height="22" rx="3" '
            f'fill="{"#2563eb" if name == "warcgraph" else "#a8b0bd"}"/>'
            f'<text x="{138 + width:.0f}" y="{top + 16}">{timing.seconds:.1f} s</text>'
        )
    frame = f'width="640" height="{14 + 32 * len(bars)}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {frame} font-family="sans-serif" font-size="14" fill="#1f2430">\n'
        f'<rect {frame} rx="6" fill="#fff"/>\n' + "\n".join(bars) + "\n</svg>\n"
    )


if __name__ == "__main__":
    main()
