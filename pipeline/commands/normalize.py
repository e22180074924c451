"""`warcgraph normalize`: a filter with one output line for each input line."""

import argparse
import codecs
import dataclasses
import io
import os
import sys
from collections.abc import Iterator

from pipeline.arguments import add_options, read_settings
from warcgraph.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules", action="append", metavar="A,B,...", help="Norconex rule names, in order, in place of the defaults"
    )
    parser.add_argument("--save", metavar="FILE.xml", help="write the settings as a <urlNormalizer> file and stop")
    add_options(parser, ["normalizer"])


def main(args: argparse.Namespace) -> int:
    normalizer = read_settings(args).normalizer
    if args.rules is not None:
        try:
            normalizer = dataclasses.replace(normalizer, rules=",".join(filter(None, args.rules)))
        except UsageError as error:
            raise UsageError(f"--rules: {error}") from error
    if args.save == "-" or (args.save and os.path.isdir(args.save)):
        raise UsageError("--save: expected the name of a file, such as rules.xml")
    if args.save:
        normalizer.save(args.save)
        return 0
    for line in _lines():
        # A replacement may add a line break, and lines must still pair up.
        url = normalizer.normalize(line.rstrip("\r\n")).replace("\n", "%0A")
        sys.stdout.buffer.write(url.encode("utf-8", "surrogateescape") + b"\n")
        if sys.stdout.line_buffering:
            sys.stdout.buffer.flush()
    return 0


def _lines() -> Iterator[str]:
    """A carriage return by itself ends a line only where the input has no line feed at all."""
    stream = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "surrogateescape", newline="\n")
    if first := stream.readline():
        if first.encode("utf-8", "surrogateescape").startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UsageError("standard input is UTF-16; convert it to UTF-8")
        yield from [first] if first.endswith("\n") else first.removesuffix("\r").split("\r")
        yield from stream
