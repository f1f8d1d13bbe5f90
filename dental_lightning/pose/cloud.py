"""A scan as the pose network sees it: points spread by area, centred, of radius one."""

from dataclasses import dataclass

import numpy as np

from dental_lightning.mesh.surface import Mesh, unit

_SIGNS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])


@dataclass(frozen=True)
class Cloud:
    """`points * radius + centre` lie on the scan, on its `faces`."""

    points: np.ndarray
    normals: np.ndarray
    faces: np.ndarray
    centre: np.ndarray
    radius: float

    def principal_frames(self) -> np.ndarray:
        """[4, 3, 3]: the rotations onto the principal axes, longest first, for each way round."""
        axes = np.linalg.eigh(self.points.T @ self.points)[1].T[::-1]
        return _SIGNS[:, :, None] * axes * np.linalg.det(axes)


def sample_cloud(mesh: Mesh, count: int, rng: np.random.Generator) -> Cloud:
    total = np.cumsum(mesh.areas)
    faces = np.searchsorted(total, (np.arange(count) + rng.random(count)) / count * total[-1])
    faces = rng.permutation(faces.clip(max=len(total) - 1))
    points = np.einsum(
        "nc,nci->ni", rng.dirichlet(np.ones(3), count), mesh.vertices[mesh.faces[faces]]
    )
    centre = points.mean(axis=0)
    radius = float(np.sqrt(3 * np.mean((points - centre) ** 2)))
    return Cloud((points - centre) / radius, unit(mesh.area_normals[faces]), faces, centre, radius)
