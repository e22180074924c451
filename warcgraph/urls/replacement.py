"""A search and replace over the whole URL."""

import functools
from dataclasses import dataclass

from warcgraph.errors import UsageError
from warcgraph.urls.java_regex import compile_pattern, translate_replacement
from warcgraph.urls.parts import Edit


@dataclass(frozen=True, slots=True)
class Replacement:
    """Replaces every match. Both strings are in Java's syntax: `$1`, `${name}`, `(?<name>...)`."""

    match: str
    replacement: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.match, str) or not isinstance(self.replacement, str):
            raise UsageError(f"match and replacement must be text, not {self.match!r} and {self.replacement!r}")
        # XML keeps no white space around a value, and a saved normalizer must load again equal.
        object.__setattr__(self, "match", self.match.strip())
        object.__setattr__(self, "replacement", self.replacement.strip())
        self.compile()

    def compile(self) -> Edit:
        try:
            pattern = compile_pattern(self.match)
            return functools.partial(pattern.sub, translate_replacement(self.replacement, pattern))
        except ValueError as error:
            raise UsageError(f"cannot replace '{self.match}' by '{self.replacement}': {error}") from error
