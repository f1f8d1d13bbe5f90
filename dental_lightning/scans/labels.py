"""Label files and numbering schemes. Everything that leaves here is FDI."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np

from dental_lightning.errors import BadScan, blame
from dental_lightning.mesh.formats.content import MeshFile
from dental_lightning.mesh.transfer import vertex_to_face_labels
from dental_lightning.scans.scan import Scan
from dental_lightning.teeth import FDI, NUMBERS, Jaw, jaw_of

Numbering = Literal["fdi", "universal", "arch14", "arch16"]

_UNIVERSAL = np.concatenate([FDI["upper"], FDI["lower"][1:], [0]])  # 3D Slicer's gum is 33
_MILK_TEETH = [10 * quadrant + tooth for quadrant in range(5, 9) for tooth in range(1, 6)]


def to_fdi(labels: Any, numbering: str, jaw: Jaw | None) -> np.ndarray:
    """Check labels against their scheme and, if it is known, their jaw."""
    try:
        values = np.asarray(labels, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise BadScan("the labels are not all numbers") from None
    if values.ndim != 1:
        raise BadScan("the labels are not a flat list of numbers")

    if numbering == "fdi":
        known = numbers = NUMBERS
        if len(milk := np.intersect1d(values, _MILK_TEETH)):
            raise BadScan(f"the labels hold milk teeth ({milk[0]:g}), which are out of scope")
    else:
        if numbering == "universal":
            numbers = _UNIVERSAL
        elif jaw is None:
            raise BadScan(f"{numbering} labels need 'upper' or 'lower' in the file's name")
        else:
            numbers = FDI[jaw] if numbering == "arch16" else np.delete(FDI[jaw], [1, 16])
        known = np.arange(len(numbers))
    if len(unknown := np.setdiff1d(values, known)):
        raise BadScan(
            f"label {unknown[0]:g} is not in the '{numbering}' scheme; "
            "set the numbering to fdi, universal, arch14 or arch16"
        )
    result = numbers[np.searchsorted(known, values)]
    if (labelled := jaw_of(result)) != (jaw or labelled):
        raise BadScan(f"the jaw is said to be {jaw}, but the labels are {labelled} teeth")
    return result


def read_label_file(path: Path) -> dict[str, Any]:
    """A JSON file with the Teeth3DS keys."""
    with blame(path):
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise BadScan(f"it is not valid JSON: {error}") from None
        if not isinstance(content, dict):
            raise BadScan("it is not a label file: a JSON object with 'labels' is expected")
        return content


def with_label_file(content: MeshFile, path: Path, numbering: str, jaw: Jaw | None) -> Scan:
    """The mesh under a label file's numbers for each vertex."""
    record = read_label_file(path)
    with blame(path):
        if "labels" not in record:
            raise BadScan("it has no 'labels'")
        stated = str(record.get("jaw")).strip().lower()
        if stated in FDI:
            jaw = "upper" if stated == "upper" else "lower"
        numbers = to_fdi(record["labels"], numbering, jaw)
        return Scan(content.mesh, on_faces(content, numbers, "vertices"), numbers)


def on_faces(
    content: MeshFile, labels: np.ndarray, per: Literal["vertices", "faces"]
) -> np.ndarray:
    """A label for each triangle, from one for each of the file's vertices or polygons."""
    count = len(content.mesh.vertices) if per == "vertices" else int(content.polygon[-1]) + 1
    if len(labels) != count:
        raise BadScan(f"there are {len(labels):,} labels for the mesh's {count:,} {per}")
    if per == "vertices":
        return vertex_to_face_labels(content.mesh, labels)
    return labels[content.polygon]
