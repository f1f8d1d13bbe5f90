"""Carrying labels between meshes, and between faces and vertices."""

import numpy as np
from scipy.spatial import KDTree

from dental_lightning.mesh.mesh import Mesh
from dental_lightning.runtime.workers import threads


def nearest(points: np.ndarray, queries: np.ndarray, count: int = 1) -> np.ndarray:
    """Indices of the points nearest to each query: [Q] for one, else [Q, count], nearest first."""
    return KDTree(points, balanced_tree=False).query(queries, count, workers=threads())[1]


def distance(points: np.ndarray, queries: np.ndarray, reach: float) -> np.ndarray:
    """From each query to the nearest point, and `reach` at the most."""
    tree = KDTree(points, balanced_tree=False)
    return np.minimum(tree.query(queries, distance_upper_bound=reach)[0], reach)


def vertex_to_face_labels(mesh: Mesh, labels: np.ndarray) -> np.ndarray:
    """The label that two corners of a face share, or else the middle one of the three."""
    return np.sort(labels[mesh.faces], axis=1)[:, 1]


def face_to_vertex_labels(mesh: Mesh, labels: np.ndarray) -> np.ndarray:
    """The commonest label among a vertex's faces. An unused vertex follows its nearest face."""
    names = np.unique(labels)
    places = names.searchsorted(labels)
    any_one = np.full(len(mesh.vertices), -1)
    any_one[mesh.faces] = places[:, None]
    # Only the few vertices on a margin need a vote, whose table would take most of the memory.
    disputed = np.zeros(len(mesh.vertices), bool)
    disputed[mesh.faces[any_one[mesh.faces] != places[:, None]]] = True
    face, corner = np.nonzero(disputed[mesh.faces])
    cells = (np.cumsum(disputed) - 1)[mesh.faces[face, corner]] * len(names) + places[face]
    votes = np.bincount(cells, minlength=disputed.sum() * len(names)).reshape(-1, len(names))
    any_one[disputed] = votes.argmax(axis=1)
    result = names[any_one]
    if (unused := any_one < 0).any():
        result[unused] = labels[nearest(mesh.centres, mesh.vertices[unused])]
    return result
