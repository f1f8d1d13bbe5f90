"""Which faces meet at an edge, and the regions that they form."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dental_lightning.mesh.surface import Mesh


def adjacent_faces(mesh: Mesh) -> np.ndarray:
    """[2, E]: pairs of faces that share an edge. Three or more at one edge form a chain."""
    keys = mesh.edge_keys().ravel()
    order = np.argsort(keys)
    ordered = keys[order]
    shared = np.flatnonzero(ordered[1:] == ordered[:-1])
    return np.stack([order[shared], order[shared + 1]]) // 3


def regions(pairs: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` faces, the number of the region that `pairs` [2, E] join it into."""
    graph = sparse.csr_array(
        (np.ones(pairs.shape[1], bool), pairs.astype(np.int32)), (count, count)
    )
    return connected_components(graph, directed=False)[1]


def pairs_among(pairs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The pairs within the faces of a mask, numbered as those faces alone are."""
    return (np.cumsum(chosen) - 1)[pairs.compress(chosen[pairs[0]] & chosen[pairs[1]], axis=1)]
