"""One jaw, from its raw surface to a class for each face."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from dental_lightning.inference.crowns import Crowns, find_crowns
from dental_lightning.inference.guess import Guess, guess_faces
from dental_lightning.inference.margins import carry_over, one_region_each
from dental_lightning.inference.numbering import Reading, number_teeth
from dental_lightning.mesh.regions import pairs_among
from dental_lightning.mesh.surface import Mesh
from dental_lightning.nn.backbone import Backbone
from dental_lightning.pose.estimate import Pose, above_base, estimate_pose
from dental_lightning.teeth import CLASSES

_FEWEST_TEETH = 3
_CONVINCING = 9.0
_CROWN_DEPTH = 6.0  # mm below the crowns' middle
_SMALLEST_TOOTH = 20.0  # mm²; less is a fold of gum, or too little of a tooth to be of use


@dataclass(frozen=True)
class Arch:
    """A segmented surface.

    Attributes:
        faces: The indices of its faces in the welded mesh.
        mesh: Those faces, posed.
        classes: One for each of them.
        lower: The logit of the lower jaw.
        margins: By class, the log odds of that number over the next best.
        outlines: By class, the mean share that its faces have in it.
        areas: By class, in mm².
    """

    pose: Pose
    faces: np.ndarray
    mesh: Mesh
    classes: np.ndarray
    lower: float
    margins: dict[int, float]
    outlines: dict[int, float]
    areas: dict[int, float]

    def confidence(self, tooth: int) -> float:
        return float(expit(self.margins[tooth]) * self.outlines[tooth])


@dataclass(frozen=True)
class _Attempt:
    """The teeth that are found, and their numbers, under one pose."""

    pose: Pose
    posed: Mesh
    guess: Guess
    crowns: Crowns
    reading: Reading

    @property
    def merit(self) -> float:
        """About how many teeth are clear, and look like the number that they got."""
        likeness = self.crowns.classes[
            np.arange(len(self.crowns.classes)), self.reading.classes - 1
        ]
        return float((likeness * self.crowns.outlines)[self.crowns.clear].sum())


def _attempt(backbone: Backbone, mirror: bool, surface: Mesh, pose: Pose) -> _Attempt | None:
    posed = pose.apply(surface)
    guess = guess_faces(backbone, posed.select(above_base(posed)), mirror)
    crowns = find_crowns(guess)
    # On a regular pattern that is no jaw, a few of very many crowns can look clear.
    if not crowns or crowns.clear.sum() < max(_FEWEST_TEETH, len(crowns.clear) / 4):
        return None
    reading = number_teeth(crowns.centres, crowns.classes, crowns.clear)
    return _Attempt(pose, posed, guess, crowns, reading)


def _best_attempt(backbone: Backbone, mirror: bool, surface: Mesh) -> _Attempt | None:
    pose = estimate_pose(surface)
    best = _attempt(backbone, mirror, surface, pose)
    if not best or best.merit > _CONVINCING:
        return best
    # Part of an arch can be posed back to front, above all on a base. The crowns alone may tell.
    crowns = surface.select(best.posed.centres[:, 2] > -_CROWN_DEPTH)
    other = _attempt(backbone, mirror, surface, estimate_pose(crowns))
    return other if other and other.merit > best.merit else best


def segment_arch(
    backbone: Backbone, mirror: bool, welded: Mesh, pairs: np.ndarray, chosen: np.ndarray
) -> Arch | None:
    """Segment the faces of the mask `chosen`. None if they are no jaw."""
    if not (attempt := _best_attempt(backbone, mirror, welded.select(chosen))):
        return None
    pose, mesh, guess, crowns, reading = (
        attempt.pose,
        attempt.posed,
        attempt.guess,
        attempt.crowns,
        attempt.reading,
    )
    shares = crowns.shares @ np.eye(CLASSES, dtype=np.float32)[[0, *reading.classes]]
    slivers = np.flatnonzero(guess.mesh.areas @ shares[:, 1:] < _SMALLEST_TOOTH) + 1
    shares[:, 0] += shares[:, slivers].sum(axis=1)
    shares[:, slivers] = 0

    pairs = pairs_among(pairs, chosen)
    classes = one_region_each(
        carry_over(guess, shares, mesh, pairs) * above_base(mesh), mesh, pairs
    )
    sizes = np.bincount(classes, mesh.areas)
    found = np.flatnonzero(sizes[1:]) + 1
    if len(found) < _FEWEST_TEETH:
        return None
    margins = {int(c): float(reading.margins[reading.classes == c].min()) for c in found}
    outlines = {int(c): float(np.average(shares[:, c], weights=shares[:, c])) for c in found}
    areas = {int(c): float(sizes[c]) for c in found}
    # Each network errs in its own way: one that never saw a trimmed upper jaw goes by the palate.
    lower = (guess.lower + pose.lower) / 2
    return Arch(pose, np.flatnonzero(chosen), mesh, classes, lower, margins, outlines, areas)
