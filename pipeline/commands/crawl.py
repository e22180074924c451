"""`warcgraph crawl`: fetch a site into a WARC, and go on where an earlier run stopped."""

import argparse
import json
import sqlite3
import sys
from typing import TYPE_CHECKING, Any

from pipeline.arguments import add_options, read_settings
from warcgraph.errors import UsageError, WarcgraphError
from warcgraph.options import options_of
from warcgraph.spider import ArchiveVisitor, SiteVisitor, Spider, Summary, UrlRepository
from warcgraph.spider.recorder import local_file

if TYPE_CHECKING:
    from warcgraph.spider.crawl import Crawl

_OPTIONS = {name: option for name, option in options_of(Spider).items() if option.flag != ""}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="+", metavar="URL", help="where to start")
    parser.add_argument("-o", "--output", required=True, metavar="FILE.warc.gz", help="the archive to write")
    parser.add_argument("--overwrite", action="store_true", help="start again, and replace the archive")
    parser.add_argument("--state", metavar="FILE", help="keep the repository here (default: OUTPUT.state, until done)")
    groups = {name: parser.add_argument_group(name) for name in dict.fromkeys(each.group for each in _OPTIONS.values())}
    for flag, metavar, help_text in (
        ("--visit", "REGEX", "fetch URLs that contain a match, on any site (default: the start URLs' sites)"),
        ("--post", "REGEX", "fetch URLs that contain a match by POST"),
        ("--param", "NAME=VALUE", "send this with each POST; without --post, add it to each query"),
        ("--archive", "FILE", "take the pages from this archive, not from the network"),
    ):
        groups["what to fetch"].add_argument(flag, action="append", default=[], metavar=metavar, help=help_text)
    for name, option in _OPTIONS.items():
        default = Spider.__dataclass_fields__[name].default
        how: dict[str, Any] = {"action": "append" if option.repeatable else "store", "metavar": option.metavar}
        groups[option.group].add_argument(
            option.flag or f"--{name.replace('_', '-')}",
            dest=name,
            default=argparse.SUPPRESS,
            help=option.help + (f" (default: {default})" if default and option.metavar else ""),
            **(how if option.metavar else {"action": "store_const", "const": not default}),
        )
    add_options(parser, ["watchers", "normalizer"])


def main(args: argparse.Namespace) -> int:
    settings = read_settings(args)
    given = {name: value for name, value in vars(args).items() if name in _OPTIONS}
    spider = Spider(watchers=settings.watchers, visitors=_visitors(args), **given)
    output = local_file(args.output)
    state = local_file(args.state or f"{output}.state")
    if state.resolve() == output.resolve():
        raise UsageError("--state and --output must be different files")
    state.parent.mkdir(parents=True, exist_ok=True)
    repository = UrlRepository(state, settings.normalizer)
    summary = None
    try:
        crawl = spider.crawl(*args.urls, output=output, repository=repository, overwrite=args.overwrite)
        summary = _run(crawl, spider.max_pages)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise
    except sqlite3.Error as error:
        raise WarcgraphError(f"{state}: {error}") from error
    finally:
        is_spent = summary.is_complete or not summary.pages if summary else not repository.note("first_record")
        repository.close()
        if is_spent and not args.state:
            state.unlink()
    if not summary.pages:
        raise WarcgraphError(f"no page was fetched, so {output} was not written")
    print(_describe(summary, str(output)), file=sys.stderr)
    return 0


def _visitors(args: argparse.Namespace) -> list[SiteVisitor]:
    if not all("=" in parameter for parameter in args.param):
        raise UsageError("--param: expected NAME=VALUE")
    parameters = [parameter.split("=", 1) for parameter in args.param]
    ways = [(pattern, "POST", parameters) for pattern in args.post]
    ways += [(pattern, "GET", [] if args.post else parameters) for pattern in args.visit or [None]]
    return [ArchiveVisitor(*way, archives=args.archive) if args.archive else SiteVisitor(*way) for way in ways]


def _run(crawl: "Crawl", max_pages: int) -> Summary:
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    if crawl.pages_before:
        print(f"Resuming after {crawl.pages_before:,} pages.", file=sys.stderr)
    # In a log file, a line now and then in place of a bar.
    interval = 0 if sys.stderr.isatty() else 10
    progress = tqdm(initial=crawl.pages_before, unit=" pages", mininterval=interval, delay=interval, leave=False)
    with progress, logging_redirect_tqdm():
        for visit in crawl:
            for watcher, field, value in visit.extracts:
                row = {"url": visit.request.url, "watcher": watcher, "field": field, "value": value}
                sys.stdout.buffer.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
            sys.stdout.buffer.flush()
            progress.set_postfix_str(f"at most {max_pages:,}, depth {visit.depth}", refresh=False)
            progress.update(visit.page is not None)
    return crawl.summary()


def _describe(summary: Summary, output: str) -> str:
    left = {
        "failed": summary.failed,
        "forbidden by robots.txt": summary.disallowed,
        "past --max-depth": summary.too_deep,
        f"still queued at --{(summary.stopped_by or '').replace('_', '-')}": summary.queued,
    }
    lines = [f"{summary.pages:,} pages in {output}", *(f"{count:,} {why}" for why, count in left.items() if count)]
    advice = "" if summary.is_complete else "\nRun the command again, with higher limits if need be, to go on."
    return ", ".join(lines) + "." + advice
