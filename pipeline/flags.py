"""Option definitions as command-line flags."""

import argparse
from collections.abc import Iterable
from dataclasses import Field
from typing import Any


def flag_of(field: Field[Any]) -> str:
    """Empty for an option that is kept off the command line."""
    flag: str | None = field.metadata["option"].flag
    return f"--{field.name.replace('_', '-')}" if flag is None else flag


def add_flags(parser: argparse.ArgumentParser, fields: Iterable[Field[Any]]) -> None:
    groups: dict[str, Any] = {}
    for field in filter(flag_of, fields):
        option, flag = field.metadata["option"], flag_of(field)
        if option.group not in groups:
            groups[option.group] = parser.add_argument_group(option.group)
        how: dict[str, Any] = {"action": "append" if option.repeatable else "store", "metavar": option.metavar}
        if not option.metavar:
            how = {"action": "store_const", "const": not field.default}
        shows_default = option.metavar and isinstance(field.default, str | int | float)
        help_text = option.help + (f" (default: {field.default})" if shows_default else "")
        flags = ("-o", flag) if field.name == "output" else (flag,)
        groups[option.group].add_argument(*flags, dest=f"option_{field.name}", help=help_text, **how)


def given_flags(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """The values that were typed, unchecked, by the option's name."""
    return {name: value for name in names if (value := getattr(args, f"option_{name}", None)) is not None}
