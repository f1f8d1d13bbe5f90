"""Dental-CMAE's pretraining losses (section 3.4)."""

import torch
import torch.nn.functional as F
from torch import Tensor


def chamfer_loss(predicted: Tensor, true: Tensor, real: Tensor) -> Tensor:
    """Eq. 6, the unsquared Chamfer distance, as the mean over M patches.

    Args:
        predicted: [M, N, 3].
        true: [M, V, 3], padded.
        real: [M, V], false at the padding.
    """
    predicted = predicted.float()
    with torch.no_grad(), torch.autocast(true.device.type, enabled=False):
        apart = torch.cdist(predicted, true).masked_fill_(~real[:, None], torch.inf)
        to_true, to_predicted = apart.min(dim=2).indices, apart.min(dim=1).indices
    # Only the nearest pairs have a gradient, and the norm's is zero at zero.
    stray = (predicted - true.take_along_dim(to_true[..., None], 1)).norm(dim=-1)
    missed = (true - predicted.take_along_dim(to_predicted[..., None], 1)).norm(dim=-1)
    return (stray.mean(dim=1) + (missed * real).sum(dim=1) / real.sum(dim=1)).mean()


def consistency_loss(first: Tensor, second: Tensor, shared: Tensor) -> Tensor:
    """Eq. 8: the mean cosine distance of features [B, P, C] where `shared` [B, P]; 0 if nowhere."""
    distance = 1 - F.cosine_similarity(first.float(), second.float(), dim=-1)
    return (distance * shared).sum() / shared.sum().clamp(min=1)
