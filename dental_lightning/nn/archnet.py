"""ArchNet, the shipped model's backbone: edge convolutions in a U, and attention at its bottom."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dental_lightning.nn.backbone import Backbone, Batch
from dental_lightning.nn.layers import (
    EdgeBlock,
    ExactLinear,
    PositionEncoding,
    SelfAttention,
    TransformerBlock,
    face_normals,
    mlp,
)
from dental_lightning.nn.pyramid import Level, levels_of
from dental_lightning.preparation import Preparation

_SHAPE_FEATURES = 7
_SPACINGS = (0.5, 1.0, 2.0, 4.0)  # mm between neighbours at each level


def local_shape(normals: Tensor, level: Level) -> Tensor:
    """The normal, the least, mean and greatest curvature towards a neighbour, and the spacing.

    None of these depends on the shapes of the triangles, which differ from scanner to scanner.
    """
    own = torch.cat([level.points, normals[:, : level.size]], dim=-1)
    # Coordinates first: sums over a short last axis are slow.
    change = (level.around.gather(own) - own[:, :, None]).permute(3, 2, 0, 1)[:, 1:].contiguous()
    squared = change[:3].square().sum(0)
    curvature = ((change[:3] * change[3:]).sum(0) / (squared + 0.02)).tanh()
    summary = [
        curvature.amin(0),
        curvature.mean(0),
        curvature.amax(0),
        (squared.mean(0) + 0.01).log() / 4,
    ]
    return torch.cat([own[..., 3:], 2 * torch.stack(summary, dim=-1)], dim=-1)


class Descent(nn.Module):
    """To the next coarser level, by the maximum over each face's neighbours."""

    def __init__(self, fine: int, coarse: int, spacing: float) -> None:
        super().__init__()
        self.spacing = spacing
        self.widen = nn.Sequential(nn.LayerNorm(fine), nn.Linear(fine, coarse))
        self.place = ExactLinear(3, coarse, bias=False)

    def forward(self, features: Tensor, finer: Level, level: Level) -> Tensor:
        places = self.place(finer.points / (2 * self.spacing))
        return level.below.max(places + self.widen(features)) - places[:, : level.size]


class Stage(nn.Module):
    """Edge convolutions at one level, then, where faces are few, an MLP."""

    def __init__(self, width: int, depth: int, level: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(EdgeBlock(width, _SPACINGS[level]) for _ in range(depth))
        self.feed = (
            nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width)) if level else None
        )

    def forward(self, features: Tensor, level: Level) -> Tensor:
        for block in self.blocks:
            features = block(features, level)
        return features + self.feed(features) if self.feed else features


class ArchEncoder(nn.Module):
    def __init__(self, widths: tuple[int, ...], depths: tuple[int, ...], heads: int) -> None:
        super().__init__()
        self.shapes = nn.ModuleList(mlp(_SHAPE_FEATURES, width, width) for width in widths)
        self.descents = nn.ModuleList(map(Descent, widths, widths[1:], _SPACINGS))
        self.stages = nn.ModuleList(map(Stage, widths, (*depths[:3], 1), range(4)))
        self.position = PositionEncoding(widths[3])
        self.context = nn.Sequential(
            *(
                TransformerBlock(SelfAttention(widths[3], heads), widths[3], 3)
                for _ in range(depths[3])
            )
        )

    def forward(self, normals: Tensor, levels: list[Level]) -> list[Tensor]:
        """The features of each level, finest first."""
        found: list[Tensor] = []
        for depth, level in enumerate(levels):
            features = self.shapes[depth](local_shape(normals, level))
            if found:
                features = features + self.descents[depth - 1](found[-1], levels[depth - 1], level)
            found.append(self.stages[depth](features, level))
        # The mean of the faces, unlike that of the area, is hardly moved by a base.
        places = levels[-1].points - levels[0].points.mean(dim=1, keepdim=True)
        return [*found[:-1], self.context(found[-1] + self.position(places))]


class Ascent(nn.Module):
    """To the next finer level, with the way from the coarse faces to each fine one."""

    def __init__(self, coarse: int, fine: int, depth: int, level: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.LayerNorm(coarse), nn.Linear(coarse, fine))
        self.place = nn.Linear(3, fine, bias=False)
        self.stage = Stage(fine, depth, level)

    def forward(self, coarse: Tensor, fine: Tensor, coarser: Level, level: Level) -> Tensor:
        way = self.place(level.points - coarser.spread(coarser.points))
        return self.stage(fine + coarser.spread(self.narrow(coarse)) + way, level)


@dataclass(eq=False, repr=False)
class ArchNet(Backbone):
    """Made to be quick on a CPU.

    Args:
        levels: Faces at the four levels.
        widths: Channels at each.
        depths: Edge convolutions on the way down at the first three, then attention blocks.
        neighbours: Size of a neighbourhood.
        heads: Attention heads.
    """

    levels: tuple[int, int, int, int] = (16000, 4000, 1000, 250)
    widths: tuple[int, int, int, int] = (32, 64, 128, 160)
    depths: tuple[int, int, int, int] = (1, 2, 2, 4)
    neighbours: int = 10
    heads: int = 5

    def __post_init__(self) -> None:
        widths = self.widths
        super().__init__(Preparation(tuple(self.levels), self.neighbours), 2 * widths[0])
        self.encoder = ArchEncoder(widths, self.depths, self.heads)
        self.ascents = nn.ModuleList(map(Ascent, widths[1:], widths, (2, 2, 2), range(3)))
        self.finish = nn.Sequential(nn.LayerNorm(widths[0]), nn.Linear(widths[0], 2 * widths[0]))

    def face_features(self, batch: Batch) -> Tensor:
        levels = levels_of(batch)
        *skips, features = self.encoder(face_normals(batch["corners"]), levels)
        for depth in reversed(range(3)):
            features = self.ascents[depth](features, skips[depth], levels[depth + 1], levels[depth])
        return F.gelu(self.finish(features))
