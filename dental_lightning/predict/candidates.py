"""Posing a jaw and numbering its teeth: once or, if that does not convince, again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dental_lightning.dentition.fdi import CLASSES
from dental_lightning.dentition.pose import above_base
from dental_lightning.mesh.mesh import Mesh, length
from dental_lightning.models.model import Model
from dental_lightning.predict.decode import Decoding
from dental_lightning.predict.faces import FacePrediction, predict_faces
from dental_lightning.predict.hidden import outer_faces, wound_upwards
from dental_lightning.predict.instances import Instances, find_instances
from dental_lightning.predict.numbers import Numbers, number_teeth
from dental_lightning.predict.pose import PoseEstimate, estimate_pose, headed_by_teeth
from dental_lightning.predict.stages import Stages
from dental_lightning.predict.surfaces import SMALLEST_TOOTH, Surfaces

FEWEST_TEETH = 2
_TWO_TEETH = 7.8  # ToothNet's fit, which is over 8.4 for two teeth and under 7.3 for two knobs
_TOUCHING = 13.0  # mm between the centres of two teeth
_CONVINCING = 9.0  # teeth
_CROWN_DEPTH = 6.0  # mm below the crowns' middle
_OVERHEAD = 9.0  # mm above it
_BASE = 0.6  # of the area, at the most, in the crowns of a scan with much gum or a base
_SOME = 0.05  # of the area


@dataclass(frozen=True)
class Candidate:
    """The teeth that are found, and their numbers, under one pose.

    Attributes:
        posed: The faces of `surfaces`, in the frame.
        seen: Those of them that a scanner would have seen.
    """

    surfaces: Surfaces
    pose: PoseEstimate
    posed: Mesh
    seen: np.ndarray
    predicted: FacePrediction
    instances: Instances
    numbers: Numbers

    @property
    def decoding(self) -> Decoding:
        return self.numbers.decoding

    @property
    def convincing_teeth(self) -> float:
        """About how many teeth are clear, and look like the number that they got."""
        instances, clear = self.instances, np.flatnonzero(self.instances.clear)
        likeness = instances.classes[clear, self.decoding.classes[clear] - 1]
        return float(likeness @ instances.outlines[clear])

    @property
    def convinces(self) -> bool:
        return self.convincing_teeth > _CONVINCING

    @property
    def lower(self) -> float:
        """The logit of the lower jaw."""
        # Each network errs in its own way: one that never saw a trimmed upper goes by the palate.
        shapes = [self.numbers.shapes.lower] if self.numbers.shapes else []
        return float(np.mean([self.predicted.lower, self.pose.lower, *shapes]))

    @cached_property
    def shares(self) -> np.ndarray:
        """[F, 17]: how much each predicted face belongs to each class."""
        classes = np.eye(CLASSES, dtype=np.float32)[[0, *self.decoding.classes]]
        shares = self.instances.shares @ classes
        slivers = np.flatnonzero(self.predicted.mesh.areas @ shares[:, 1:] < SMALLEST_TOOTH) + 1
        shares[:, 0] += shares[:, slivers].sum(axis=1)
        shares[:, slivers] = 0
        return shares

    @cached_property
    def stray(self) -> Mesh:
        """What looks like tooth, but belongs to none."""
        looks = self.predicted.probabilities[:, 0] < 0.5
        return self.predicted.mesh.select(looks & (self.shares.argmax(axis=1) == 0))

    @cached_property
    def unread(self) -> Mesh:
        """What might be another jaw: a large part above the crowns, or a surface below the gum."""
        posed, surfaces = self.posed, self.surfaces
        overhead = posed.centres[:, 2] > _OVERHEAD
        overhead &= posed.areas @ overhead > _SOME * posed.areas.sum()
        buried = surfaces.could_hold_a_tooth(~above_base(posed), self.pose.scale)
        return posed.select(overhead | buried)


def best_candidate(backbone: Model, stages: Stages, surfaces: Surfaces) -> Candidate | None:
    """None if the surfaces are no jaw."""
    mesh = surfaces.mesh
    pose = estimate_pose(mesh)
    posed = pose.apply(mesh)
    if not (seen := outer_faces(posed)).all():
        pose = estimate_pose(mesh.select(seen))
        posed = pose.apply(mesh)

    def attempt(pose: PoseEstimate, posed: Mesh) -> Candidate | None:
        return _candidate(
            backbone, stages, surfaces, pose, wound_upwards(posed, surfaces, seen), seen
        )

    best = attempt(pose, posed)
    if not best or best.convinces or not stages.second_pose:
        return best

    def better(best: Candidate, pose: PoseEstimate) -> Candidate:
        other = attempt(pose, pose.apply(mesh))
        return other if other and other.convincing_teeth > best.convincing_teeth else best

    # Part of an arch can be posed back to front, above all on a base. The crowns alone may tell.
    crowns = seen & (posed.centres[:, 2] > -_CROWN_DEPTH)
    if 0 < mesh.areas @ crowns < _BASE * mesh.areas.sum():
        best = better(best, estimate_pose(mesh.select(crowns)))
    if headed := headed_by_teeth(best.pose, best.instances.centres, best.decoding.classes):
        best = better(best, headed)
    return best


def _candidate(
    backbone: Model,
    stages: Stages,
    surfaces: Surfaces,
    pose: PoseEstimate,
    posed: Mesh,
    seen: np.ndarray,
) -> Candidate | None:
    if not (shown := above_base(posed) & seen).any():
        return None
    mirror = stages.mirror and backbone.file.record.mirrored
    predicted = predict_faces(backbone, _only(posed, shown), mirror)
    instances = find_instances(predicted)
    # On a regular pattern that is no jaw, a few of very many crowns can look clear.
    if not instances or instances.clear.sum() < max(FEWEST_TEETH, len(instances.clear) / 4):
        return None
    numbers = number_teeth(predicted.mesh, instances, stages.toothnet)
    if _are_two_knobs(instances, numbers):
        return None
    return Candidate(surfaces, pose, posed, seen, predicted, instances, numbers)


def _only(mesh: Mesh, faces: np.ndarray) -> Mesh:
    """All vertices stay, or the grid that thins a dense scan would move with the cut."""
    part = Mesh(mesh.vertices, mesh.faces.compress(faces, axis=0))
    return part.knowing(mesh.area_normals.compress(faces, axis=0))


def _are_two_knobs(instances: Instances, numbers: Numbers) -> bool:
    """Two bumps alone are teeth only if they touch, or are shaped like teeth."""
    centres = instances.centres[instances.clear]
    if len(centres) != 2 or length(centres[1] - centres[0]) < _TOUCHING:
        return False
    return bool(numbers.shapes and numbers.shapes.fit < _TWO_TEETH)
