"""`warcgraph backlinks`: who links to a URL, host or domain."""

import argparse
import sys

from pipeline.query_arguments import add_run_arguments, link_kinds, whole_number
from warcgraph.figures import counted
from warcgraph.query import BACKLINK_FORMATS, SCOPES, write_backlinks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument("target", metavar="TARGET", help="a URL, a host, or a domain with all its hosts")
    parser.add_argument("--scope", type=str.lower, choices=SCOPES, help="how to read TARGET (default: by its form)")
    parser.add_argument(
        "--format", type=str.lower, choices=BACKLINK_FORMATS, help="default: a table on a terminal, else csv"
    )
    for name in ("csv", "json"):
        parser.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=f"--format {name}")
    parser.add_argument("--external", action="store_true", help="leave out links within the target's host or domain")
    parser.add_argument("--kinds", type=link_kinds, default=(), metavar="KIND,...", help="only these kinds of link")
    parser.add_argument("--limit", type=whole_number, metavar="N", help="only the first N links")


def main(args: argparse.Namespace) -> int:
    found = write_backlinks(
        args.run,
        args.target,
        sys.stdout.buffer,
        format=args.format or ("table" if sys.stdout.isatty() else "csv"),
        scope=args.scope,
        kinds=args.kinds,
        external=args.external,
        limit=args.limit,
        memory_mb=args.memory,
    )
    sys.stdout.flush()
    sources = f" from {counted(found.pages, 'page')} on {counted(found.hosts, 'host')}" if found.links else ""
    shown = f"; {args.limit:,} shown" if args.limit and args.limit < found.links else ""
    target = f"the {found.target.scope.replace('url', 'URL')} {' or '.join(found.target.names)}"
    print(f"{counted(found.links, 'link')}{sources} to {target}{shown}", file=sys.stderr)
    return 0
