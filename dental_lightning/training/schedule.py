"""The cosine schedule, over a run's steps or its time."""

import math
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Timer


class CoreTime(Timer):
    """Ends a training when its process has computed for `minutes`, summed over its threads.

    Unlike `max_time`, it gives a run the same arithmetic on a busy machine as on an idle one.
    """

    def __init__(self, minutes: float) -> None:
        super().__init__(timedelta(minutes=minutes), verbose=False)
        self._used = 0.0
        self._began: float | None = None

    def on_train_start(self, trainer: Trainer, task: LightningModule) -> None:
        self._began = time.process_time()

    def time_elapsed(self, stage: str = "train") -> float:
        return self._used + (0.0 if self._began is None else time.process_time() - self._began)

    def state_dict(self) -> dict[str, Any]:
        return {"used": self.time_elapsed()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._used = state_dict["used"]


def cosine(trainer: Trainer, warmup: float) -> Callable[[int], float]:
    """The share of the highest learning rate at a step. It is zero when steps or time run out."""
    steps = trainer.estimated_stepping_batches
    steps = steps if steps > 0 else math.inf
    timers = [c for c in trainer.callbacks if isinstance(c, Timer)]  # type: ignore[attr-defined]

    def time_used() -> float:
        for timer in timers:
            if (left := timer.time_remaining()) is not None:
                return timer.time_elapsed() / (timer.time_elapsed() + left)
        return 0.0

    def share(step: int) -> float:
        used = time_used()
        if used and trainer.world_size > 1:  # or the processes' weights would drift apart
            used = trainer.strategy.broadcast(used)
        rise = min(1.0, max((step + 1) / steps, used) / warmup) if warmup else 1.0
        return rise * (1 + math.cos(math.pi * min(1.0, max(step / steps, used)))) / 2

    return share
