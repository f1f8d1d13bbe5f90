"""MECSegNet's contrastive loss."""

import torch
import torch.nn.functional as F
from torch import Tensor


def point_nce(
    first: Tensor, second: Tensor, real: Tensor, temperature: float
) -> tuple[Tensor, Tensor]:
    """PointNCE (Xie et al. 2020), and the share of faces that are most like their own partner.

    Args:
        first: [B, M, C], features of faces.
        second: [B, M, C], their partners. The other partners of a scan are the negatives.
        real: [B, M], false where a scan has run out of pairs.
    """
    with torch.autocast(first.device.type, enabled=False):
        queries = F.normalize(first.float(), dim=-1) / temperature
        keys = F.normalize(second.float(), dim=-1)
        padding = torch.where(real, 0.0, -1e4)[:, None]
        logits = torch.baddbmm(padding, queries, keys.mT)
        partners = torch.arange(real.shape[1], device=real.device).masked_fill(~real, -1)
        loss = F.cross_entropy(logits.flatten(0, 1), partners.flatten(), ignore_index=-1)
        found = logits.detach().diagonal(dim1=1, dim2=2) >= logits.detach().amax(-1)
    return loss, (found & real).sum() / real.sum()
