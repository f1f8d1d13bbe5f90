"""Joining coincident vertices and dropping faces that add nothing."""

import numpy as np

from dental_lightning.errors import BadScan
from dental_lightning.mesh.mesh import Mesh
from dental_lightning.mesh.unique import unique_faces, unique_rows


def weld(mesh: Mesh) -> Mesh:
    """One vertex for each position, and no degenerate or repeated face."""
    return weld_keeping(mesh)[0]


def weld_keeping(mesh: Mesh) -> tuple[Mesh, np.ndarray]:
    """The welded mesh, and for each of its faces the one of `mesh` that it is."""
    joined = stitched(mesh)
    kept = np.zeros(len(mesh.faces), bool)
    kept[unique_faces(joined.faces)[0]] = True
    kept &= joined.areas > 0
    if not kept.any():
        raise BadScan("no face has any area")
    return joined.select(kept), np.flatnonzero(kept)


def stitched(mesh: Mesh) -> Mesh:
    """The same faces, on one vertex for each position."""
    vertices, renumbered = unique_points(mesh.vertices)
    if len(vertices) == len(mesh.vertices):  # as from an STL file
        return Mesh(mesh.vertices, mesh.faces)
    return Mesh(vertices, renumbered[mesh.faces])


def unique_points(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct points in order of appearance, and each point's place among them."""
    floats = points + 0.0  # adding zero turns -0.0 into 0.0
    first, places = unique_rows(*floats.view(f"u{floats.itemsize}").T)
    return points.take(first, axis=0), places
