"""Checks on the TOML tables that define watchers."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from warcgraph.errors import UsageError, unknown_name
from warcgraph.watch.selector import XPath, read_selector


@contextlib.contextmanager
def placed(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UsageError(f"{place}: {error}") from error


def check_keys(table: Mapping[str, Any], valid: Collection[str]) -> None:
    for key in table:
        if key not in valid:
            raise unknown_name("key", key, valid)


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
