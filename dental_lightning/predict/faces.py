"""What a network says of each face of a posed scan."""

from dataclasses import dataclass

import numpy as np

from dental_lightning.dentition.fdi import MIRRORED
from dental_lightning.mesh.mesh import Mesh
from dental_lightning.mesh.remesh import thinned
from dental_lightning.models.model import Model
from dental_lightning.preparation.sample import moved, prepare

_TURNS = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])
_MIRROR = np.diag([-1.0, 1, 1])


@dataclass(frozen=True)
class FacePrediction:
    """For the faces of the remeshed scan.

    Attributes:
        neighbours: [F, K], the nearest faces.
        probabilities: [F, 17].
        votes: [F, 3], where each face puts the centre of its tooth.
        lower: The logit of the lower jaw.
    """

    mesh: Mesh
    neighbours: np.ndarray
    probabilities: np.ndarray
    votes: np.ndarray
    lower: float


def predict_faces(backbone: Model, posed: Mesh, mirror: bool) -> FacePrediction:
    """With `mirror`, the mean of the scan's answer and its mirror image's."""
    # Always from the same side and corner, or a close call could differ between equal scans.
    across = posed.vertices[:, 0] - posed.vertices[:, 0].mean()
    flipped = mirror and across @ across**2 < 0
    posed = thinned(posed, backbone.file.preparation.faces)  # first, to spare the next steps
    if flipped:
        posed = posed.transformed(_MIRROR)
    mesh, sample = prepare(_front_corner_first(posed), backbone.file.preparation)
    views = (
        [(sample, flipped), (moved(sample, _MIRROR), not flipped)] if mirror else [(sample, False)]
    )
    answers = []
    batches = [{key: value[None] for key, value in view.items()} for view, _ in views]
    for outputs, (_, is_mirrored) in zip(backbone.run_all(batches), views, strict=True):
        answer = [outputs[key][0] for key in ("probabilities", "to_centre", "lower")]
        if is_mirrored:
            answer[:2] = answer[0][:, MIRRORED], answer[1] @ _MIRROR
        answers.append(answer)
    mesh = mesh.transformed(_MIRROR) if flipped else mesh
    probabilities, way, jaw = (np.mean(parts, axis=0) for parts in zip(*answers, strict=True))
    lower_jaw = float(np.average(jaw, weights=1.0001 - probabilities[:, 0]))
    return FacePrediction(mesh, sample["neighbours0"], probabilities, mesh.centres + way, lower_jaw)


def _front_corner_first(mesh: Mesh) -> Mesh:
    first = mesh.vertices[:, 1].take(mesh.faces).argmin(axis=1)
    faces = np.take_along_axis(mesh.faces, _TURNS.take(first, axis=0), axis=1)
    return Mesh(mesh.vertices, faces)
