"""Checks on the TOML tables that define watchers."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from warcgraph.errors import UsageError
from warcgraph.watch.selector import XPath, read_selector


@contextlib.contextmanager
def placed(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UsageError(f"{place}: {error}") from error


def with_selector(table: Mapping[str, Any]) -> dict[str, Any]:
    """The table with its `select` or `xpath` checked, under `select`."""
    options = dict(table)
    if "xpath" in options:
        if "select" in options:
            raise UsageError("give select or xpath, not both")
        options["select"] = XPath(options.pop("xpath"))
    elif "select" in options:
        options["select"] = read_selector(options["select"])
    return options
