"""PageRank, by rustworkx."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import rustworkx
from numpy.typing import NDArray

DAMPING = 0.85
_TOLERANCE = 1e-11
"""For the change of all ranks together in one round. Reached within 170 rounds on any graph."""


def pagerank(nodes: int, edges: Iterable[pa.Table]) -> NDArray[np.float64]:
    """Unweighted ranks that sum to 1. `src` and `dst` are ids below `nodes`."""
    graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from([None] * nodes)
    for table in edges:
        for batch in table.to_batches(65_536):
            graph.extend_from_edge_list(zip(*(end.to_numpy().tolist() for end in batch.columns), strict=True))
    pa.default_memory_pool().release_unused()
    ranks = rustworkx.pagerank(graph, alpha=DAMPING, tol=_TOLERANCE / nodes, max_iter=1000)
    return np.fromiter(ranks.values(), np.float64, nodes)
