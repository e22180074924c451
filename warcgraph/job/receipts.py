"""A receipt is written last by a piece of work, so that a rerun can tell what it need not do again."""

import dataclasses
import json
from typing import Any

from warcgraph import storage
from warcgraph.folder import RunFolder, StoredFile
from warcgraph.job.model import WORK, ParsedPart, Part, Written


def save_parsed(folder: RunFolder, parsed: ParsedPart) -> None:
    fields = {"staging": parsed.staging, "began": parsed.began, "ended": parsed.ended}
    kept = [dataclasses.asdict(file) for file in parsed.kept]
    _save(folder, _part_name(parsed.part), fields | {"written": dataclasses.asdict(parsed.written), "kept": kept})


def load_parsed(folder: RunFolder, part: Part) -> ParsedPart | None:
    if not (fields := _load(folder, _part_name(part))):
        return None
    kept = tuple(StoredFile(**file) for file in fields["kept"])
    parsed = ParsedPart(part, fields["staging"], fields["began"], fields["ended"], _written(fields["written"]), kept)
    is_whole = all(_is_there(folder, parsed.staged(file.path), file) for file in kept) and all(
        _is_there(folder, parsed.staged(file.path), file) or _is_there(folder, file.path, file)
        for file in parsed.written.files
    )
    return parsed if is_whole else None


def save_annotated(folder: RunFolder, shard: int, written: Written) -> None:
    _save(folder, f"shard-{shard:07}", dataclasses.asdict(written))


def load_annotated(folder: RunFolder, shard: int) -> Written | None:
    if not (fields := _load(folder, f"shard-{shard:07}")):
        return None
    written = _written(fields)
    return written if all(_is_there(folder, file.path, file) for file in written.files) else None


def _part_name(part: Part) -> str:
    return f"part-{part.number:07}-{'from' if part.aligned else 'near'}-{part.start}"


def _written(fields: dict[str, Any]) -> Written:
    return Written(tuple(StoredFile(**file) for file in fields["files"]), fields["counts"], tuple(fields["notes"]))


def _is_there(folder: RunFolder, name: str, file: StoredFile) -> bool:
    found = storage.stat(folder.path(name))
    return found is not None and found.size == file.size


def _save(folder: RunFolder, name: str, fields: dict[str, Any]) -> None:
    folder.write(f"{WORK}/{name}.json", json.dumps(fields).encode())


def _load(folder: RunFolder, name: str) -> Any:
    try:
        with folder.open(f"{WORK}/{name}.json") as stream:
            return json.load(stream)
    except (FileNotFoundError, ValueError):  # A power cut can leave a renamed file empty.
        return None
