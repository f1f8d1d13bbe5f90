"""Face features and the patches that hold them (section 3.2.1)."""

from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from dental_lightning.nn.backbone import Batch
from dental_lightning.nn.cmae.attention import edge_index
from dental_lightning.nn.layers import face_normals
from dental_lightning.nn.pyramid import Neighbours

FEATURES = 16
_MAX_RADIUS = 3.0  # mm; a sliver's circumradius has no bound


def face_features(corners: Tensor, unit: float = 1.0) -> Tensor:
    """Eq. 1: centre (in units of `unit` mm), normal, circumradius, directions to the corners."""
    centres = corners.mean(dim=-2, keepdim=True)
    sides = corners - corners.roll(1, dims=-2)
    twice_area = torch.linalg.cross(sides[..., 0, :], sides[..., 1, :]).norm(dim=-1, keepdim=True)
    radius = sides.norm(dim=-1).prod(dim=-1, keepdim=True) / (2 * twice_area).clamp(min=1e-12)
    directions = F.normalize(corners - centres, dim=-1).flatten(-2)
    parts = [centres.squeeze(-2) / unit, face_normals(corners), radius.clamp(max=_MAX_RADIUS)]
    return torch.cat([*parts, directions], dim=-1)


class Patches:
    """The patches of a batch.

    Attributes:
        surface: [B, F, 3, 3], the faces that they are cut from.
        centroids: [B, P, 3].
        corners: [B, P, K, 3, 3], measured from the patch's centroid.
    """

    def __init__(self, batch: Batch) -> None:
        self.surface = batch.get("uniform_corners", batch["corners"])
        corners = Neighbours(batch["patches"], self.surface.shape[1]).gather(self.surface)
        self.centroids = corners.mean(dim=(2, 3))
        self.corners = corners - self.centroids[:, :, None, None]
        self._graph = batch["patch_graph"]

    @cached_property
    def edges(self) -> Tensor:
        """The patch graph, in the form in which `GraphAttention` is quickest on its device."""
        # A list of edges has a length that a GPU would have to report, and the CPU to wait for.
        is_sparse = self._graph.is_cpu and not torch.compiler.is_exporting()
        return edge_index(self._graph) if is_sparse else self._graph

    @cached_property
    def features(self) -> Tensor:
        """[B, P, 16 K]: F_i, the features of a patch's faces end to end."""
        return face_features(self.corners).flatten(2)
