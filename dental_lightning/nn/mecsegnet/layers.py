"""MECSegNet's building blocks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dental_lightning.nn.layers import ExactLinear
from dental_lightning.nn.pointwise import BatchNorm, convs, pool
from dental_lightning.nn.precision import without_autocast
from dental_lightning.nn.pyramid import Level


class Grouping(nn.Module):
    """Eq. 6 and 10 with the convolution that follows them: W [f_j, p_j - p_i] for each neighbour
    j in the finer level. W is applied before gathering, which gives the same for K times less."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.features = nn.Linear(inputs, outputs, bias=False)
        self.offsets = ExactLinear(3, outputs, bias=False)
        self.norm = BatchNorm(outputs)

    def forward(self, features: Tensor, finer: Level, level: Level) -> Tensor:
        """[B, N, C] to [B, M, K, C']."""
        places, sent = self.offsets(finer.points), self.features(features)
        # Subtracting would negate the gradient of all K neighbours before summing it.
        grouped = level.below.gather(places + sent) + places[:, : level.size, None].neg()
        return self.norm(grouped.to(sent.dtype))


class PnP3D(nn.Module):
    """Local context fusion, then global bilinear regularisation (Qiu et al. 2021)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        half, rank = width // 2, max(1, width // 8)
        # W [x_i, x_j - x_i] is A x_i + B x_j, so both halves are found before gathering.
        self.geometry = ExactLinear(3, 2 * half, bias=False)
        self.feature = nn.Linear(width, 2 * (width - half), bias=False)
        self.norm = BatchNorm(width)
        self.down = nn.Linear(width, 2 * rank, bias=False)
        self.up = convs(rank, width)

    def forward(self, features: Tensor, level: Level) -> Tensor:
        own_place, place = self.geometry(level.points).chunk(2, -1)
        own, sent = self.feature(features).chunk(2, -1)
        # A jaw spans some thirty times the distance between neighbours.
        geometric = level.around.max(place) - place + own_place / 30
        semantic = level.around.max(sent) + own
        local = self.norm(torch.cat([geometric.to(own.dtype), semantic], -1)).relu_()

        by_channel, by_point = F.relu(self.down(local)).float().chunk(2, -1)
        outer = by_channel.mean(1, keepdim=True) * by_point.mean(2, keepdim=True)
        bilinear = (outer + 1e-6).sqrt() + by_channel + by_point
        return F.mish(local - self.up(bilinear).relu_())


class ResidualBlock(nn.Module):
    """Eq. 7 and 8: two residual stacks over each neighbourhood, then its maximum."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first, self.shortcut = Grouping(inputs, width // 2), Grouping(inputs, width)
        self.rest = convs(width // 2, width // 2, width)
        self.second = convs(width, width // 2, width)

    def forward(self, features: Tensor, finer: Level, level: Level) -> Tensor:
        # In place, as each of these holds K values for every face.
        deep = self.rest(self.first(features, finer, level).relu_())
        first = deep.add_(self.shortcut(features, finer, level)).relu_()
        return F.relu(pool(self.second(first).add_(first)))


class OffsetAttention(nn.Module):
    """The offset attention of PCT (Guo et al. 2021), which the paper calls bias attention."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key = (nn.Linear(width, max(1, width // 4), bias=False) for _ in range(2))
        self.value = nn.Linear(width, width)
        self.offset = convs(width, width)

    def forward(self, features: Tensor) -> Tensor:
        query, key = self.query(features).float(), self.key(features).float()
        with without_autocast(features):
            weights = (key @ query.mT / key.shape[-1] ** 0.5).softmax(-1)
            weights = weights / (weights.sum(1, keepdim=True) + 1e-9)
        return features + F.relu(self.offset(features - weights.mT @ self.value(features)))


class Propagation(nn.Module):
    """Coarse features carried to the finer level and joined with its own; then a residual step."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.coarse, self.fine = (
            nn.Linear(coarse, fine, bias=False),
            nn.Linear(fine, fine, bias=False),
        )
        self.norm = BatchNorm(fine)
        self.residual = convs(fine, fine)

    def forward(self, coarse: Tensor, fine: Tensor, level: Level) -> Tensor:
        joined = self.norm(level.spread(self.coarse(coarse)) + self.fine(fine)).relu_()
        return joined + self.residual(joined)
