"""The graph-constrained encoder (section 3.3.1)."""

import torch
from torch import Tensor, nn

from dental_lightning.nn.cmae.attention import GraphAttention
from dental_lightning.nn.cmae.patches import FEATURES, Patches
from dental_lightning.nn.layers import PositionEncoding, TransformerBlock, mlp


class PatchEncoder(nn.Module):
    def __init__(self, width: int, depth: int, heads: int, patch_faces: int) -> None:
        super().__init__()
        self.embed = mlp(FEATURES * patch_faces, width, width)
        self.position = PositionEncoding(width)
        self.blocks = nn.ModuleList(
            TransformerBlock(GraphAttention(width, heads), width) for _ in range(depth)
        )

    def forward(
        self, patches: Patches, mask: Tensor | None = None, mask_token: Tensor | None = None
    ) -> list[Tensor]:
        """The tokens [B, P, C] after each block.

        Eq. 2. Where `mask` [B, P] is true, the token replaces MLP(F), and the position stays.
        """
        tokens = self.embed(patches.features)
        if mask is not None and mask_token is not None:
            tokens = torch.where(mask[..., None], mask_token, tokens)
        tokens = tokens.float() + self.position(patches.centroids)
        depths = []
        for block in self.blocks:
            tokens = block(tokens, patches.edges)
            depths.append(tokens)
        return depths
