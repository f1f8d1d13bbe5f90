"""OA, mIoU and mAcc on faces (Dental-CMAE eq. 10-12), pooled and per scan.

A confusion matrix has a row for each of the 17 true classes. Columns past the 17th count
predictions that are wrong for every class, such as teeth of the other jaw.
"""

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from dental_lightning.teeth import CLASSES, FDI, JAWS


def class_iou(confusion: Tensor) -> Tensor:
    """[..., 17], NaN for a class that does not occur in the truth."""
    confusion = confusion.double()
    right, true = confusion.diagonal(dim1=-2, dim2=-1), confusion.sum(-1)
    union = true + confusion.sum(-2)[..., :CLASSES] - right
    return torch.where(true > 0, right / union, torch.nan)


def scores(confusion: Tensor) -> dict[str, Tensor]:
    """OA, mIoU and mAcc of each matrix. Means are over the classes that occur in its truth."""
    right, true = confusion.diagonal(dim1=-2, dim2=-1).double(), confusion.sum(-1)
    return {
        "oa": right.sum(-1) / true.sum(-1),
        "miou": class_iou(confusion).nanmean(-1),
        "macc": (right / true).nanmean(-1),
    }


def split_scores(confusions: Tensor) -> dict[str, float]:
    """The pooled scores of scans [S, 17, 17 or more], and the means of their own."""
    pooled = {name: value.item() for name, value in scores(confusions.sum(0)).items()}
    return pooled | {
        f"{n}_per_scan": value.mean().item() for n, value in scores(confusions).items()
    }


def tooth_iou(confusions: Tensor, lower: Tensor) -> dict[int, float]:
    """Pooled IoU by FDI number, for the teeth that occur. `lower` [S] tells each scan's jaw."""
    result: dict[int, float] = {}
    for jaw in JAWS:
        iou = class_iou(confusions[lower == (jaw == "lower")].sum(0))
        result |= {int(n): v.item() for n, v in zip(FDI[jaw], iou, strict=True) if n and v >= 0}
    return dict(sorted(result.items()))


class ScanConfusions(Metric):
    """Collects one confusion matrix a scan, across processes, counting each scan once."""

    full_state_update = False
    confusions: list[Tensor]
    scans: list[Tensor]

    def __init__(self) -> None:
        super().__init__()
        self.add_state("confusions", [], dist_reduce_fx="cat")
        self.add_state("scans", [], dist_reduce_fx="cat")

    def update(self, predicted: Tensor, truth: Tensor, scans: Tensor) -> None:
        """Add a batch.

        Args:
            predicted: [B, F], a class for each prepared face.
            truth: [B, F, 17], how many original faces of each class a prepared face stands for.
            scans: [B], a number for each scan.
        """
        counts = truth.new_zeros(len(truth), CLASSES, CLASSES)
        self.confusions.append(
            counts.scatter_add_(1, predicted[..., None].expand_as(truth), truth).mT
        )
        self.scans.append(scans)

    def compute(self) -> tuple[Tensor, Tensor]:
        """The scans' numbers [S], rising, and their matrices [S, 17, 17]."""
        # Distributed samplers pad with repeats.
        scans, places = dim_zero_cat(self.scans).cpu().unique(return_inverse=True)
        confusions = dim_zero_cat(self.confusions).cpu().long()
        return scans, confusions.new_zeros(len(scans), CLASSES, CLASSES).index_copy_(
            0, places, confusions
        )
