"""A triangle mesh and its basic geometry."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors of length one. Zero vectors stay zero."""
    return vectors / np.maximum(length(vectors), 1e-30)[..., None]


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


@dataclass(frozen=True, eq=False)
class Mesh:
    """`vertices` [V, 3] and `faces` [F, 3], wound anticlockwise as seen from outside."""

    vertices: np.ndarray
    faces: np.ndarray

    @classmethod
    def of_corners(cls, corners: np.ndarray) -> "Mesh":
        """Loose triangles [F, 3, 3]."""
        return cls(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))

    @property
    def corners(self) -> np.ndarray:
        """[F, 3, 3]: the vertices of each face."""
        return self.vertices.take(self.faces, axis=0)

    @cached_property
    def centres(self) -> np.ndarray:
        total = self.vertices.take(self.faces[:, 0], axis=0)
        for corner in (1, 2):  # a corner at a time, as `corners` would take three times the memory
            total += self.vertices.take(self.faces[:, corner], axis=0)
        return total / 3

    @cached_property
    def area_normals(self) -> np.ndarray:
        """Face normals whose lengths are the faces' areas."""
        # Coordinates first, which takes half the time of np.cross.
        axes = np.ascontiguousarray(self.vertices.T)
        a, b, c = (axes.take(corner, axis=1) for corner in self.faces.T)
        b -= a
        c -= a
        return np.stack([(b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) / 2 for i in range(3)], axis=1)

    @cached_property
    def areas(self) -> np.ndarray:
        return length(self.area_normals)

    @cached_property
    def normals(self) -> np.ndarray:
        return unit(self.area_normals)

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """[F, V]: one where a face has a vertex."""
        return indicator(self.faces, len(self.vertices))

    @cached_property
    def vertex_normals(self) -> np.ndarray:
        return unit(self.incidence.T @ self.area_normals)

    @property
    def centroid(self) -> np.ndarray:
        """The surface's centre of mass, which does not depend on how it is triangulated."""
        return np.average(self.centres, axis=0, weights=self.areas)

    def knowing(self, area_normals: np.ndarray) -> "Mesh":
        """Itself, spared finding again what the mesh that it comes from has found."""
        vars(self)["area_normals"] = area_normals
        return self

    def select(self, faces: np.ndarray) -> "Mesh":
        """The faces named by a mask or by indices, without unused vertices."""
        chosen = np.arange(len(self.faces))[faces]
        is_whole = np.array_equal(chosen, np.arange(len(self.faces)))
        kept = self.faces if is_whole else self.faces.take(chosen, axis=0)
        used = np.zeros(len(self.vertices), bool)
        used[kept] = True
        if is_whole and used.all():
            return self  # with all that it has computed
        return Mesh(self.vertices.compress(used, axis=0), (np.cumsum(used) - 1).take(kept))

    def transformed(self, matrix: np.ndarray, shift: np.ndarray | float = 0.0) -> "Mesh":
        """Each vertex at `matrix @ v + shift`. Outside stays outside, in a mirror too."""
        faces = self.faces if np.linalg.det(matrix) > 0 else self.faces[:, ::-1]
        return Mesh(self.vertices @ matrix.T + shift, faces)

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct edges [E, 2], and each face's edges [F, 3], edge i starting at corner i."""
        distinct, of_face = np.unique(self.edge_keys(), return_inverse=True)
        return np.stack(np.divmod(distinct, len(self.vertices)), axis=1), of_face.reshape(-1, 3)

    def edge_keys(self) -> np.ndarray:
        """[F, 3]: a number for each edge of each face, the same from either side."""
        start, end = self.faces, np.roll(self.faces, -1, axis=1)
        return np.minimum(start, end).astype(np.int64) * len(self.vertices) + np.maximum(start, end)


def join(*meshes: Mesh) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def indicator(members: np.ndarray, columns: int) -> sparse.csr_array:
    """[R, columns]: one at each column that a row of `members` [R, K] lists."""
    rows, width = members.shape
    starts = np.arange(rows + 1) * width
    ones = np.ones(members.size, np.float32)
    return sparse.csr_array((ones, members.flatten(), starts), shape=(rows, columns))
