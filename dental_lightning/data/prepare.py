"""From a mesh to a network's input. Training and prediction share this.

A sample is a dictionary of arrays:

| Key | Shape | Content |
| --- | --- | --- |
| `corners`, `corner_normals` | F, 3, 3 | Each face's vertices in mm, centred, and their normals |
| `neighbours<l>`, `parents<l>` | N, K and N, 3 | See `nn/pyramid.py` |
| `patches`, `patch_corners`, `patch_graph` | P, K and P, 3K and P, P | See `mesh/patches.py` |
| `labels` | F | Each face's class |
| `truth` | F, 17 | The original faces nearest to each face, counted by class |
| `lower` | | Whether it is a lower jaw |
"""

import numpy as np
import torch

from dental_lightning.mesh.patches import distinct_corners, patch_faces, patch_graph
from dental_lightning.mesh.remesh import remesh
from dental_lightning.mesh.surface import Mesh
from dental_lightning.mesh.transfer import nearest
from dental_lightning.nn.pyramid import coarse_first, link_levels
from dental_lightning.preparation import Preparation
from dental_lightning.teeth import CLASSES, jaw_of, to_classes

Sample = dict[str, np.ndarray]


def prepare(welded: Mesh, preparation: Preparation) -> tuple[Mesh, Sample]:
    """The remeshed scan, where it lay, and the sample that describes its faces in their order."""
    mesh = remesh(welded, preparation.faces)
    origin = mesh.centroid
    points = torch.from_numpy(mesh.centres - origin).float()
    order = coarse_first(points, preparation.levels)
    mesh = Mesh(mesh.vertices, mesh.faces[order.numpy()])

    links = link_levels(points[order], preparation.levels, preparation.neighbours)
    sample = {key: link.int().numpy() for key, link in links.items()}
    sample["corners"] = (mesh.corners - origin).astype(np.float32)
    sample["corner_normals"] = mesh.vertex_normals[mesh.faces].astype(np.float32)
    if preparation.patch_faces:
        patches = patch_faces(mesh, np.arange(preparation.levels[-1]), preparation.patch_faces)
        sample["patches"] = patches.astype(np.int32)
        sample["patch_corners"] = distinct_corners(mesh, patches)
        sample["patch_graph"] = patch_graph(mesh, patches, preparation.rings)
    return mesh, sample


def prepare_labels(prepared: Mesh, original: Mesh, numbers: np.ndarray) -> Sample:
    """What a network learns from."""
    return {
        "labels": to_classes(numbers)[nearest(original.centres, prepared.centres)],
        "lower": np.array(jaw_of(numbers) == "lower"),
    }


def prepare_truth(prepared: Mesh, original: Mesh, numbers: np.ndarray) -> Sample:
    """The counts that score a prediction on the original faces."""
    cells = nearest(prepared.centres, original.centres) * CLASSES + to_classes(numbers)
    truth = np.bincount(cells, minlength=len(prepared.faces) * CLASSES).reshape(-1, CLASSES)
    return {"truth": truth.astype(np.int32)}
