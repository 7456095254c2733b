"""Reachability in a sparse graph."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from rlharness.arrays import Array


def reachable(graph: sparse.sparray, sources: Array) -> Array:
    """Marks the nodes that a path leads to from any marked source, the sources included."""
    graph, nodes = sparse.csr_array(graph), len(sources)
    # One extra node points at every source, so that one search serves them all.
    targets = np.concatenate([graph.indices, np.flatnonzero(sources)]).astype(np.int32)
    offsets = np.append(graph.indptr, len(targets)).astype(np.int32)
    rooted = sparse.csr_array((np.ones(len(targets)), targets, offsets), (nodes + 1, nodes + 1))
    found = np.zeros(nodes + 1, dtype=bool)
    found[breadth_first_order(rooted, nodes, return_predecessors=False)] = True
    return found[:nodes]
