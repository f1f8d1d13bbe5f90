"""Finding how a raw scan lies."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from dental_lightning.bundle.model import Model, read_model
from dental_lightning.mesh.surface import Mesh
from dental_lightning.nn.posenet import PoseGuess, PoseNet
from dental_lightning.pose.cloud import WAYS_ROUND, Cloud, sample_cloud

WEIGHTS = Path(__file__).with_name("pose.safetensors")
_MM_IN = {"millimetres": 1.0, "centimetres": 10.0, "inches": 25.4, "metres": 1000.0}
_SIZE_TOLERANCE = 1.55  # just under half way from centimetres to inches
_DEPTH = 17.0  # mm below the crowns' middle; only a base or a palate's vault lies deeper


@dataclass(frozen=True)
class Pose:
    """`matrix @ x + shift` is a point of the scan in the project's frame, with the crowns at Z = 0.

    Attributes:
        unit: The scan's unit, or None if its size fits none and the scale is an estimate.
        lower: The logit of the lower jaw.
        doubt: Degrees by which the network's last guesses differ.
    """

    matrix: np.ndarray
    shift: np.ndarray
    inside_out: bool
    unit: str | None
    lower: float
    doubt: float

    @property
    def scale(self) -> float:
        return float(np.cbrt(np.linalg.det(self.matrix)))

    def apply(self, mesh: Mesh) -> Mesh:
        """The mesh in the frame and wound outwards. Its faces keep their order."""
        faces = mesh.faces[:, ::-1] if self.inside_out else mesh.faces
        return Mesh(mesh.vertices, faces).transformed(self.matrix, self.shift)


@cache
def pose_model() -> Model[PoseNet]:
    return read_model(WEIGHTS, PoseNet)


def estimate_pose(mesh: Mesh) -> Pose:
    """Guess from each way round of the principal axes, then refine the guess that most agree on."""
    network = pose_model().network
    cloud = sample_cloud(mesh, 4 * network.points, np.random.default_rng(0))
    # On these axes, the network sees the same cloud for any pose of a scan, and for its mirror.
    axes = cloud.principal_axes()
    aligned = replace(cloud, points=cloud.points @ axes.T, normals=cloud.normals @ axes.T)
    guesses, _ = _guess(network, aligned, WAYS_ROUND)
    rotation = guesses[_angles(guesses).sum(axis=1).argmin()]
    for _ in range(3):
        guesses, last = _guess(network, aligned, np.stack([rotation] * 4))
        rotation = Rotation.from_matrix(guesses).mean().as_matrix()
    rotation = np.diag([np.linalg.det(axes), 1, 1]) @ rotation @ axes

    estimate = float(last.log_radius.mean().exp()) / cloud.radius
    misfits = {name: abs(np.log(estimate / size)) for name, size in _MM_IN.items()}
    unit = min(misfits, key=misfits.__getitem__)
    fits = misfits[unit] < np.log(_SIZE_TOLERANCE)
    matrix = rotation * (_MM_IN[unit] if fits else estimate)

    heights = cloud.points @ rotation[2]
    top = heights > np.quantile(heights, 0.8)
    crowns = np.average(
        cloud.points, axis=0, weights=last.tooth.sigmoid().flatten().numpy() ** 4 + 1e-12
    )
    return Pose(
        matrix,
        -matrix @ (cloud.centre + cloud.radius * crowns),
        inside_out=bool(cloud.normals[top].mean(axis=0) @ rotation[2] < 0),
        unit=unit if fits else None,
        lower=float(last.lower.mean()),
        doubt=float(np.degrees(_angles(guesses).max())),
    )


def above_base(posed: Mesh) -> np.ndarray:
    """The faces of a posed scan that are worth a network's attention."""
    heights = posed.vertices[:, 2]
    high = heights > min(-_DEPTH, heights.max() - _DEPTH)
    return high[posed.faces[:, 0]] | high[posed.faces[:, 1]] | high[posed.faces[:, 2]]


@torch.inference_mode()
def _guess(network: PoseNet, cloud: Cloud, starts: np.ndarray) -> tuple[np.ndarray, PoseGuess]:
    """Rotations into the frame, each from a quarter of the cloud as one of `starts` turns it."""
    points, normals = (
        torch.from_numpy(vectors.reshape(4, -1, 3) @ starts.mT).float()
        for vectors in (cloud.points, cloud.normals)
    )
    guess = network(points, normals)
    y, z = (guess.axes.numpy() @ starts).transpose(1, 0, 2)
    u, _, vt = np.linalg.svd(np.stack([np.cross(y, z), y, z], axis=1))
    u[:, :, 2] *= np.linalg.det(u @ vt)[:, None]
    return u @ vt, guess


def _angles(rotations: np.ndarray) -> np.ndarray:
    """[N, N]: radians between each two."""
    return np.arccos(((np.einsum("aij,bij->ab", rotations, rotations) - 1) / 2).clip(-1, 1))
