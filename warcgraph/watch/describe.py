"""A processor as JSON values that change with its code and are the same in every process."""

import dataclasses
import functools
import hashlib
import json
import re
from collections.abc import Mapping
from types import CodeType, FunctionType, MethodType
from typing import Any

_DEPTH = 8


def describe_processor(processor: object) -> dict[str, str]:
    fingerprint = hashlib.sha256(json.dumps(_outline(processor, _DEPTH)).encode()).hexdigest()[:16]
    return {"name": name_of(processor), "fingerprint": fingerprint}


def name_of(processor: Any) -> str:
    named = processor.func if isinstance(processor, functools.partial) else processor
    named = named if hasattr(named, "__qualname__") else type(named)
    return f"{named.__module__}:{named.__qualname__}"


def _outline(value: Any, depth: int) -> Any:
    """Covers the code and the constants bound to it. Lists and dictionaries may be state, so they are left out."""
    if isinstance(value, str | bytes | int | float | re.Pattern | None):
        return repr(value)
    if not depth:
        return None
    outline = functools.partial(_outline, depth=depth - 1)
    match value:
        case tuple():
            return list(map(outline, value))
        case frozenset():
            return sorted(map(outline, value), key=json.dumps)
        case CodeType():
            return [value.co_code.hex(), value.co_names, outline(value.co_consts)]
        case FunctionType():
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            return outline((value.__code__, value.__defaults__, _items(value.__kwdefaults__ or {}), cells))
        case MethodType():
            return outline((value.__func__, value.__self__))
        case functools.partial():
            return outline((value.func, value.args, _items(value.keywords)))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return outline(tuple(getattr(value, field.name) for field in dataclasses.fields(value)))
    if callable(value) and isinstance(call := type(value).__call__, FunctionType):
        return outline((call, _items(getattr(value, "__dict__", {}))))
    return type(value).__name__


def _items(values: Mapping[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple(sorted(values.items()))
