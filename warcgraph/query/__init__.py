"""Answers from a finished run, by DuckDB: backlinks and graph exports."""

from warcgraph.query.backlinks import BACKLINK_FORMATS, BacklinkCounts, write_backlinks
from warcgraph.query.export import EXPORT_FORMATS, export_graph
from warcgraph.query.subgraph import EXPORT_LEVELS, Cut, Selection, SubgraphCounts
from warcgraph.query.target import SCOPES

__all__ = [
    "BACKLINK_FORMATS",
    "EXPORT_FORMATS",
    "EXPORT_LEVELS",
    "SCOPES",
    "BacklinkCounts",
    "Cut",
    "Selection",
    "SubgraphCounts",
    "export_graph",
    "write_backlinks",
]
