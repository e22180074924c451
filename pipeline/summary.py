"""The closing summary of a run."""

from collections.abc import Iterator, Mapping
from typing import Any

from warcgraph import storage
from warcgraph.folder import RunFolder


def summarize(manifest: Mapping[str, Any], folder: RunFolder, seconds: float) -> str:
    counts = manifest["counts"]
    rows = list(_rows(counts))
    width = max(len(f"{count:,}") for count, _ in rows)
    skipped = f"; skipped {_several(counts['skipped_files'], 'other file')}" if counts["skipped_files"] else ""
    lines = [
        f"Read {_several(counts['inputs'], 'archive')}, {_size(counts['input_bytes'])}, in {seconds:.1f} s{skipped}."
    ]
    lines += [f"  {count:>{width},} {label}" for count, label in rows]
    if counts["revisits_written"]:
        lines.append(f"Revisit records for {counts['revisits_written']:,} copies saved {_size(counts['bytes_saved'])}.")
    if counts["bytes_savable"]:
        lines.append(f"--duplicates revisit could save {_size(counts['bytes_savable'])}.")
    if counts["damaged_ranges"]:
        lines.append(
            f"Damaged or no archive: {_size(counts['damaged_bytes'])} in {_several(counts['damaged_ranges'], 'range')}. "
            "errors/ says where, and damaged/ holds the bytes."
        )
    return "\n".join([*lines, *manifest["notes"], f"Report: {storage.redact(folder.path('report.html'))}"])


def _rows(counts: Mapping[str, Any]) -> Iterator[tuple[int, str]]:
    records, pages, outside, left_out = (
        counts[name] for name in ("records", "pages", "pages_outside_limits", "links_left_out")
    )
    yield (
        records,
        "records read" + _split(pages=pages, pages_outside_the_limits=outside, other=records - pages - outside),
    )
    yield pages, "pages" + _split(unique=pages - counts["duplicates"], duplicates=counts["duplicates"])
    yield counts["duplicates"], "duplicates" + _split(**counts["duplicate_kinds"])
    yield counts["links"], "links"
    yield sum(left_out.values()), "links left out" + _split(**left_out)
    yield counts["hosts"], f"hosts, in {_several(counts['domains'], 'domain')}"
    if counts["extracts"]:
        yield counts["extracts"], "extracts"
    yield counts["errors"], "errors" + _split(**counts["errors_by_reason"])


def _split(**shares: int) -> str:
    listed = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in shares.items() if count)
    return f": {listed}" if listed else ""


def _several(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.{0 if unit == 'bytes' else 1}f} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"
