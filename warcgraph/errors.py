"""The errors that reach users as one line, without a traceback."""

import difflib
from collections.abc import Collection, Iterable

_MESSAGE_LIMIT = 500


class WarcgraphError(Exception):
    """The work failed. The command exits with 1."""


class UsageError(WarcgraphError, ValueError):
    """Wrong usage or configuration, found before any work. The command exits with 2."""


def unknown_name(what: str, name: str, valid: Iterable[str], place: str = "") -> UsageError:
    """An error that says where `name` stands and which valid name is nearest."""
    by_lower_case = {known.lower(): known for known in valid}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5)
    hint = (
        f"did you mean {by_lower_case[nearest[0]]}?" if nearest else f"use one of {', '.join(by_lower_case.values())}"
    )
    return UsageError(f"{place}{': ' if place else ''}unknown {what} {name!r}; {hint}")


def describe_error(error: BaseException, prefix: str = "") -> str:
    """For an error of a parser or of users' code, whose message may quote a whole page."""
    return f"{prefix}{type(error).__name__}: {error}"[:_MESSAGE_LIMIT]


def check_keys(table: Iterable[str], valid: Collection[str]) -> None:
    for key in table:
        if key not in valid:
            raise unknown_name("key", key, valid)
