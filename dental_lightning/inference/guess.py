"""What a network says of each face of a posed scan."""

from dataclasses import dataclass

import numpy as np
import torch

from dental_lightning.data.augment import moved
from dental_lightning.data.prepare import prepare
from dental_lightning.mesh.surface import Mesh
from dental_lightning.nn.backbone import Backbone
from dental_lightning.teeth import MIRRORED

_MIRROR = np.diag([-1.0, 1, 1])


@dataclass(frozen=True)
class Guess:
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


@torch.inference_mode()
def guess_faces(backbone: Backbone, posed: Mesh, mirror: bool) -> Guess:
    """With `mirror`, the mean of the scan's answer and its mirror image's."""
    mesh, sample = prepare(posed, backbone.preparation)
    device = next(backbone.parameters()).device
    answers = []
    for view in [sample, moved(sample, _MIRROR)] if mirror else [sample]:
        batch = {key: torch.from_numpy(value)[None].to(device) for key, value in view.items()}
        logits, lower, to_centre = backbone(batch)
        answer = [part[0].cpu().numpy() for part in (logits.softmax(-1), to_centre, lower)]
        if view is not sample:
            answer[:2] = answer[0][:, MIRRORED], answer[1] @ _MIRROR
        answers.append(answer)
    probabilities, way, jaw = (np.mean(parts, axis=0) for parts in zip(*answers, strict=True))
    lower_jaw = float(np.average(jaw, weights=1.0001 - probabilities[:, 0]))
    return Guess(mesh, sample["neighbours0"], probabilities, mesh.centres + way, lower_jaw)
