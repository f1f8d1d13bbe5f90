"""Layers that several backbones share."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dental_lightning.errors import DentalError
from dental_lightning.nn.precision import without_autocast
from dental_lightning.nn.pyramid import Level

JAW_RADIUS = 20.0
"""Millimetres to a unit of position. It is fixed, since a tooth's true size says much."""


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def head_width(width: int, heads: int) -> int:
    if heads < 1 or width < heads or width % heads:
        raise DentalError(f"A width of {width} cannot be shared among {heads} attention heads")
    return width // heads


def three_depths(depths: list[Tensor]) -> list[Tensor]:
    """Of each block's tokens, those after a third, two thirds and all of the blocks."""
    return [depths[(len(depths) * third - 1) // 3] for third in (1, 2, 3)]


def face_normals(corners: Tensor) -> Tensor:
    a, b, c = corners.unbind(-2)
    return F.normalize(torch.linalg.cross(b - a, c - a), dim=-1)


class ExactLinear(nn.Linear):
    """For coordinates, in fp32 under autocast too: bf16 would round them by 0.1 mm."""

    def forward(self, points: Tensor) -> Tensor:
        with without_autocast(points):
            return super().forward(points)


class PositionEncoding(nn.Module):
    """An MLP on positions and their sines, with waves from 160 mm down to 10 mm."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.encode = mlp(3 + 3 * 2 * 5, width, width)

    def forward(self, points: Tensor) -> Tensor:
        frequencies = 2 * math.pi / 160 * 2.0 ** torch.arange(5.0, device=points.device)
        phases = (points[..., None] * frequencies).flatten(-2)
        return self.encode(torch.cat([points / JAW_RADIUS, phases.sin(), phases.cos()], -1))


class SelfAttention(nn.Module):
    """Multi-head attention among all tokens of a scan."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.shape = (3, heads, head_width(width, heads))
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, tokens: Tensor, edges: Tensor | None = None) -> Tensor:
        query, key, value = self.qkv(tokens).unflatten(-1, self.shape).permute(2, 0, 3, 1, 4)
        return self.out(
            F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        )


class TransformerBlock(nn.Module):
    """Pre-norm attention of any kind, then an MLP."""

    def __init__(self, attention: nn.Module, width: int, expansion: int = 4) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), attention
        self.feed = nn.Sequential(nn.LayerNorm(width), mlp(width, expansion * width, width))

    def forward(self, tokens: Tensor, edges: Tensor | None = None) -> Tensor:
        tokens = tokens + self.attention(self.norm(tokens), edges)
        return tokens + self.feed(tokens)


class EdgeBlock(nn.Module):
    """A residual edge convolution: max_j W [f_j - f_i, p_j - p_i], with W applied first.

    Args:
        spacing: The usual distance between neighbours, in mm.
    """

    def __init__(self, width: int, spacing: float) -> None:
        super().__init__()
        self.spacing = spacing
        self.norm = nn.LayerNorm(width)
        self.message = nn.Linear(width, width, bias=False)
        self.place = ExactLinear(3, width, bias=False)
        self.own = nn.Linear(width, width)
        self.out = nn.Linear(width, width)

    def forward(self, features: Tensor, level: Level) -> Tensor:
        normed = self.norm(features)
        sent = self.place(level.points / (2 * self.spacing)) + self.message(normed)
        own = self.own(normed)
        return features + self.out(F.gelu((level.around.max(sent) - sent).to(own.dtype) + own))
