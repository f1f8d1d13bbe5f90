"""Muon (Jordan et al. 2024) for hidden matrices and AdamW for the rest, as one optimiser."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_SMALLEST_SIDE = 24  # narrower matrices read features or write predictions


class Muon(torch.optim.AdamW):
    """`torch.optim.Muon` takes matrices only, and Lightning's automatic steps one optimiser."""

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if (
                    weight.grad is not None
                    and weight.ndim == 2
                    and min(weight.shape) >= _SMALLEST_SIDE
                ):
                    by_shape[weight.shape].append(weight)
            for shape, weights in by_shape.items():
                updates = orthogonalised(self._directions(weights))
                # This size gives an update about the root mean square of AdamW's.
                size = group["lr"] * 0.2 * max(shape) ** 0.5
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_sub_(weights, updates.unbind(), alpha=size)
                for weight in weights:
                    weight.grad = None  # AdamW now passes it over
        super().step()
        return loss

    def _directions(self, weights: list[Any]) -> Tensor:
        """[N, R, C]: Nesterov's momentum."""
        for weight in weights:
            if not self.state[weight]:
                self.state[weight].update(step=torch.tensor(0.0), momentum=torch.zeros_like(weight))
        gradients = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        return torch.stack(gradients).lerp_(torch.stack(momenta), _MOMENTUM)


def orthogonalised(matrices: Tensor) -> Tensor:
    """[N, R, C] with singular values near 1, by five Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x
