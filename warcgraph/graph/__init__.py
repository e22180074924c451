"""Host and domain graphs, in four steps between shuffles: sum_links, write_edges, sum_nodes and write_ranks."""

from warcgraph.graph.edges import sum_links, write_edges
from warcgraph.graph.levels import table_schemas
from warcgraph.graph.nodes import sum_nodes, write_ranks

__all__ = ["sum_links", "sum_nodes", "table_schemas", "write_edges", "write_ranks"]
