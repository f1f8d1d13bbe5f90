"""The dual-stream encoder (section 3.3). No weight's shape depends on a count of faces."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dental_lightning.nn.backbone import Batch
from dental_lightning.nn.layers import JAW_RADIUS, PositionEncoding, face_normals
from dental_lightning.nn.mecsegnet.layers import (
    Grouping,
    OffsetAttention,
    PnP3D,
    Propagation,
    ResidualBlock,
)
from dental_lightning.nn.pointwise import convs, pool
from dental_lightning.nn.pyramid import Level, levels_of

FEATURES = 24


def face_features(corners: Tensor, corner_normals: Tensor) -> Tensor:
    """Section 3.1: centre, vertices (from the centre), normal, and the vertices' normals."""
    centres = corners.mean(dim=-2)
    vertices = (corners - centres[..., None, :]).flatten(-2)
    parts = [centres / JAW_RADIUS, vertices, face_normals(corners), corner_normals.flatten(-2)]
    return torch.cat(parts, dim=-1)


class _Unchanged(nn.Module):
    def forward(self, features: Tensor, level: Level) -> Tensor:
        return features


class LocalStream(nn.Module):
    """Section 3.3.2."""

    def __init__(self, widths: tuple[int, int, int], pnp: bool) -> None:
        super().__init__()
        fine, middle, coarse = widths
        self.first, self.second = ResidualBlock(fine, middle), ResidualBlock(middle, coarse)
        self.first_pnp, self.second_pnp = (
            PnP3D(w) if pnp else _Unchanged() for w in (middle, coarse)
        )
        self.to_middle, self.to_fine = Propagation(coarse, middle), Propagation(middle, fine)

    def forward(self, aware: Tensor, fine: Level, middle: Level, coarse: Level) -> Tensor:
        residual = self.first_pnp(self.first(aware, fine, middle), middle)  # eq. 9
        deep = self.second_pnp(self.second(residual, middle, coarse), coarse)  # eq. 11
        return self.to_fine(self.to_middle(deep, residual, coarse), aware, middle)  # eq. 12


class GlobalStream(nn.Module):
    """Section 3.3.3. Attention runs on the coarsest level, as its cost is quadratic."""

    def __init__(self, widths: tuple[int, int, int], depth: int) -> None:
        super().__init__()
        fine, middle, coarse = widths
        self.group = Grouping(fine, fine)
        self.inner, self.outer = convs(fine, fine), convs(fine, middle)
        self.widen, self.position = convs(middle, coarse), PositionEncoding(coarse)
        self.attention = nn.ModuleList(OffsetAttention(coarse) for _ in range(depth))
        self.merge = convs(depth * coarse, coarse)
        self.to_middle, self.to_fine = Propagation(coarse, middle), Propagation(middle, fine)

    def forward(self, aware: Tensor, fine: Level, middle: Level, coarse: Level) -> Tensor:
        grouped = self.group(aware, fine, middle)
        pooled = pool(self.inner(F.relu(grouped)).add_(grouped))
        embedded = F.relu(self.outer(F.relu(pooled)))  # eq. 13
        tokens = self.widen(coarse.below.max(embedded)) + self.position(coarse.points)
        scales = [tokens := attend(tokens) for attend in self.attention]
        attended = F.relu(self.merge(torch.cat(scales, dim=-1)))
        return self.to_fine(self.to_middle(attended, embedded, coarse), aware, middle)  # eq. 14


class DualStreamEncoder(nn.Module):
    def __init__(self, widths: tuple[int, int, int], attention_depth: int, pnp: bool) -> None:
        super().__init__()
        self.embed = convs(FEATURES, widths[0], widths[0])
        self.embed_pnp = PnP3D(widths[0]) if pnp else _Unchanged()
        self.local, self.whole = LocalStream(widths, pnp), GlobalStream(widths, attention_depth)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """F_L and F_O, each [B, F, C]."""
        levels = levels_of(batch)
        embedded = F.relu(self.embed(face_features(batch["corners"], batch["corner_normals"])))
        aware = self.embed_pnp(embedded, levels[0])  # eq. 5
        return self.local(aware, *levels), self.whole(aware, *levels)
