"""From the arches that were found in the welded mesh, to a result on the input's own faces."""

import numpy as np

from dental_lightning.dentition.fdi import JawName
from dental_lightning.dentition.jaw import Jaw
from dental_lightning.mesh.formats.mesh_file import MeshFile
from dental_lightning.mesh.mesh import Mesh
from dental_lightning.mesh.transfer import nearest
from dental_lightning.predict.arch import Arch
from dental_lightning.predict.findings import confidences, doubts
from dental_lightning.results.prediction import SET_ASIDE, UNSOUND, Prediction
from dental_lightning.results.report import Opinion, Transform
from dental_lightning.results.result import Result


def pack_result(
    file: MeshFile,
    welded: Mesh,
    kept: np.ndarray,
    arches: dict[JawName, Arch],
    model: dict[str, str],
    asked_jaw: JawName | None,
) -> Result:
    """`kept` holds the input's triangle for each welded face.

    An arch's mesh must be its faces of `welded` in their order, posed, and wound either way.
    """
    count = len(file.polygon)
    labels, flipped = np.zeros(count, np.int64), np.zeros(count, bool)
    surface = np.full(count, UNSOUND, np.int8)
    surface[kept] = SET_ASIDE
    opinions = []
    for index, (name, arch) in enumerate(arches.items()):
        jaw, own = (
            Jaw(name, arch.mesh, arch.pose, arch.numbers(name)[arch.classes]),
            kept[arch.faces],
        )
        labels[own], surface[own] = jaw.labels, index
        flipped[own] = _turn(welded.faces).take(arch.faces) != _turn(arch.mesh.faces)
        stated = confidences(arch, jaw, is_known=bool(asked_jaw) or len(arches) == 2)
        opinions.append(Opinion(name, Transform.of(arch.pose), stated, [*doubts(arch, jaw)]))
    flipped[surface == SET_ASIDE] = flipped[surface >= 0].mean() > 0.5  # as its file's jaws are
    if len(unsound := np.flatnonzero(surface == UNSOUND)):
        labels[unsound] = labels[kept[nearest(welded.centres, file.mesh.select(unsound).centres)]]

    labels = labels[file.first_triangles]
    posed = {index: arch.mesh for index, arch in enumerate(arches.values())}
    scan = MeshFile(file.mesh, file.polygon)
    return Result(
        Prediction(scan, labels, surface, flipped, opinions, model, asked_jaw, posed), labels
    )


def _turn(faces: np.ndarray) -> np.ndarray:
    """Which way round each face's corners rise. Dropping unused vertices does not change that."""
    a, b, c = faces.T
    return (a < b) ^ (b < c) ^ (c < a)
