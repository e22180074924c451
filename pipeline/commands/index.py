"""`warcgraph index`: a sorted CDXJ index, as pywb loads it."""

import argparse
import functools
from collections.abc import Iterator, Sequence

from pipeline.archives import INPUT_HELP, DamageReport, archives_of, open_output
from warcgraph import storage
from warcgraph.errors import WarcgraphError
from warcgraph.storage.paths import without_shared_folders
from warcgraph.warc.cdxj import NotIndexableError, index_lines, sorted_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=INPUT_HELP)
    parser.add_argument("-o", "--output", metavar="FILE.cdxj", help="default: standard output")


def main(args: argparse.Namespace) -> int:
    paths, report = archives_of(args.inputs), DamageReport()
    with open_output(args.output, paths) as output:
        output.writelines(sorted_lines(_lines(paths, report)))
    return report.exit_code


def _lines(paths: Sequence[str], report: DamageReport) -> Iterator[str]:
    for path, name in zip(paths, _names(paths), strict=True):
        with storage.open_file(path) as stream:
            try:
                yield from index_lines(stream, name, on_damage=functools.partial(report.add, path))
            except NotIndexableError as error:
                advice = f"{error}; index the output of `warcgraph run` instead"
                if len(paths) == 1:
                    raise WarcgraphError(f"{storage.redact(path)}: {advice}") from error
                report.add(path, advice)


def _names(paths: Sequence[str]) -> list[str]:
    """Base names, unless two are equal: then paths from the folder that holds them all."""
    names = [storage.base_name(path) for path in paths]
    return names if len(set(names)) == len(names) else without_shared_folders(list(map(storage.identity, paths)))
