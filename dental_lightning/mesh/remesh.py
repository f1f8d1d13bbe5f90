"""Bringing a mesh to a fixed number of faces."""

import threading

import fast_simplification
import numpy as np

from dental_lightning.errors import BadScan
from dental_lightning.mesh.cluster import cluster_vertices
from dental_lightning.mesh.mesh import Mesh
from dental_lightning.mesh.weld import weld

# A mesh this close to its target is padded with repeats rather than resampled.
_NEAR_ENOUGH = 0.97
_THINNED = 3  # times the target, which leaves edge collapse enough to choose from
_MOST_AREA = 1000  # over the variance of the vertices; a jaw has 5 to 20
_MOST_AT_A_VERTEX = 20_000  # faces
_SIMPLIFIER = threading.Lock()  # the library keeps its mesh in globals


def remesh(mesh: Mesh, faces: int) -> Mesh:
    """Exactly `faces` faces, in an order that does not depend on the file's."""
    while len(mesh.faces) < _NEAR_ENOUGH * faces:
        mesh = subdivide(mesh)
    mesh = thinned(mesh, faces)
    if len(mesh.faces) > faces:
        mesh = simplify(mesh, faces)
    if len(mesh.faces) > faces:  # loose triangles cannot be collapsed
        mesh = mesh.select(np.argpartition(-mesh.areas, faces)[:faces])
    return mesh.select(np.resize(np.lexsort(mesh.centres.T[::-1]), faces))


def thinned(mesh: Mesh, faces: int) -> Mesh:
    """The first step of `remesh`, which leaves a dense mesh a few times `faces` faces."""
    if len(mesh.faces) > 2 * faces and _is_tangle(mesh):
        raise BadScan("its faces are a tangle, not a surface")
    if len(mesh.faces) <= 2 * _THINNED * faces:
        return mesh
    clustered = cluster_vertices(mesh, _THINNED * faces)
    return clustered if len(clustered.faces) > faces else mesh  # a crumpled one has too few


def _is_tangle(mesh: Mesh) -> bool:
    """Collapsing one would take a time in step with the square of its faces."""
    spread = np.ascontiguousarray(mesh.vertices.T).var(axis=1).sum()
    hub = np.bincount(mesh.faces.ravel()).max()
    return bool(mesh.areas.sum() > _MOST_AREA * spread or hub > _MOST_AT_A_VERTEX)


def simplify(mesh: Mesh, faces: int) -> Mesh:
    """About `faces` faces, by quadric edge collapse."""
    with _SIMPLIFIER:
        vertices, triangles = fast_simplification.simplify(
            np.ascontiguousarray(mesh.vertices, np.float64), mesh.faces, target_count=faces
        )
    if not len(triangles) or not np.isfinite(vertices).all():
        raise BadScan("its faces do not form a surface")
    return weld(Mesh(vertices, triangles))


def subdivide(mesh: Mesh) -> Mesh:
    """Each face as four, split at the middles of its edges. Face i becomes faces 4i to 4i + 3."""
    edges, of_face = mesh.edges()
    a, b, c = mesh.faces.T
    ab, bc, ca = (of_face + len(mesh.vertices)).T
    faces = np.stack([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca], axis=1).reshape(-1, 3)
    # Each middle lies on the cubic that the normals at its edge's ends describe.
    ends, normals = mesh.vertices[edges], mesh.vertex_normals[edges]
    rise = np.einsum("eij,eij->ei", ends - ends[:, ::-1], normals)
    middles = ends.mean(axis=1) + np.einsum("ei,eij->ej", rise, normals) / 8
    return Mesh(np.concatenate([mesh.vertices, middles]), faces)
