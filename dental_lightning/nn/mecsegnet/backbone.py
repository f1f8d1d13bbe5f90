"""MECSegNet's fine-tuning network (section 3.4)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from dental_lightning.nn.backbone import Backbone, Batch
from dental_lightning.nn.mecsegnet.encoder import DualStreamEncoder
from dental_lightning.nn.pointwise import convs
from dental_lightning.preparation import Preparation


@dataclass(eq=False, repr=False)
class MECSegNet(Backbone):
    """The two streams, spliced, under a shallow residual head.

    Args:
        levels: Faces at the three levels.
        widths: Channels at the three levels.
        neighbours: Size of a neighbourhood.
        attention_depth: Layers of offset attention.
        pnp: Use PnP-3D (table 4).
        head_width: Channels of the head.
    """

    levels: tuple[int, int, int] = (10000, 2500, 625)
    widths: tuple[int, int, int] = (96, 204, 88)
    neighbours: int = 32
    attention_depth: int = 4
    pnp: bool = True
    head_width: int = 128

    head_settings = (*Backbone.head_settings, "levels", "head_width")

    def __post_init__(self) -> None:
        super().__init__(Preparation(tuple(self.levels), self.neighbours), self.head_width)
        self.encoder = DualStreamEncoder(self.widths, self.attention_depth, self.pnp)
        self.splice = convs(2 * self.widths[0], self.head_width)
        self.residual = convs(self.head_width, self.head_width, self.head_width)

    def face_features(self, batch: Batch) -> Tensor:
        spliced = self.splice(torch.cat(self.encoder(batch), dim=-1)).relu_()
        return self.residual(spliced).add_(spliced).relu_()
