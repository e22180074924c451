"""The report's page."""

from collections.abc import Mapping
from html import escape
from typing import Any

from warcgraph.folder import RunFolder, StoredFile

REPORT = "report.html"


def write_report(folder: RunFolder, manifest: Mapping[str, Any]) -> StoredFile:
    rows = "".join(f"<tr><th>{escape(name)}<td>{escape(str(count))}" for name, count in manifest["counts"].items())
    return folder.write(
        REPORT, f"<!doctype html><meta charset=utf-8><title>warcgraph</title><table>{rows}</table>".encode()
    )
