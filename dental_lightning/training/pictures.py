"""Pictures of a run, in its folder."""

from pathlib import Path
from typing import Any

from lightning import Callback, LightningModule, Trainer

from dental_lightning.files import write_whole
from dental_lightning.nn.backbone import Batch
from dental_lightning.render.pictures import png
from dental_lightning.scans.scan import Part
from dental_lightning.training.task import Task

_BATCHES = 3
_EVERY_EPOCHS = 10


class Pictures(Callback):
    """Draws a scan of each of the first batches, every ten epochs and at the end."""

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self.folder = Path(trainer.log_dir or trainer.default_root_dir, "pictures")

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Batch,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        epochs = trainer.current_epoch + 1
        is_last = trainer.should_stop or epochs == trainer.max_epochs or trainer.state.fn != "fit"
        if is_last or epochs % _EVERY_EPOCHS == 0:
            self._draw(trainer, pl_module, "val", batch, batch_idx)

    def on_test_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Batch,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        self._draw(trainer, pl_module, "test", batch, batch_idx)

    def _draw(
        self, trainer: Trainer, task: LightningModule, part: Part, batch: Batch, place: int
    ) -> None:
        assert isinstance(task, Task)
        if place >= _BATCHES or trainer.sanity_checking or not trainer.is_global_zero:
            return
        with trainer.precision_plugin.forward_context():
            picture = task.draw(batch)
        if picture:
            write_whole(self.folder / f"{part}_{place}.png", png(picture))
