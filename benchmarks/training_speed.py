"""Times a training step of each config, against one large matrix product."""

import argparse
import contextlib
import io
import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from lightning import Callback
from timing import seconds
from torch.utils.flop_counter import FlopCounterMode

from dental_lightning.datasets.synthetic.layouts import synthesize
from dental_lightning.training.runs.command import run

CONFIGS = [
    *(
        f"{size}{method}{stage}"
        for size in ("compact/", "")
        for method in ("cmae", "mecsegnet")
        for stage in ("", "_finetune")
    ),
    *(f"shipped/{name}" for name in ("segmenter", "adapt", "pose", "numbering")),
    *(f"demo/{method}{stage}" for method in ("cmae", "mecsegnet") for stage in ("", "_finetune")),
]


class StepClock(Callback):
    """The time in and between steps, and the matrix products of the first."""

    def __init__(self):
        self.starts, self.ends, self.counter = [], [], FlopCounterMode(display=False)

    def on_train_batch_start(self, trainer, module, batch, place):
        if not self.starts:
            self.scans = len(batch["scan"])
            self.counter.__enter__()
        self.starts.append(time.perf_counter())

    def on_after_backward(self, *_):
        if not self.ends:
            self.in_the_network = self.counter.get_total_flops()

    def on_train_batch_end(self, *_):
        if not self.ends:
            self.counter.__exit__(None, None, None)
        self.ends.append(time.perf_counter())


def training(work, configs):
    synthesize(work / "jaws", "3d-iosseg", patients=16, faces=16000, seed=0)
    square = torch.randn(2048, 2048)
    best = 2 * 2048**3 / seconds(lambda: square @ square, 7)
    print("\n| Config, in fp32 | Scans a second | Waiting for data | Network | With Muon |")
    print("| --- " * 5 + "|")
    for config in configs:
        options = {
            "config": f"configs/{config}.yaml",
            "data.root": work / "jaws",
            "data.cache_dir": work / "cache",
            "data.variants": 0,
            "data.repeats": 5,
            "trainer.accelerator": "cpu",
            "trainer.precision": "32-true",
            "trainer.max_steps": 20 if "/" in config else 8,
            "trainer.limit_val_batches": 0,
            "trainer.callbacks": "[{class_path: __main__.StepClock}]",
            "trainer.default_root_dir": work / "runs",
            "trainer.enable_checkpointing": "false",
        }
        with contextlib.redirect_stdout(io.StringIO()):
            trainer = run(["fit", *(f"--{key}={value}" for key, value in options.items())]).trainer
        clock = next(callback for callback in trainer.callbacks if isinstance(callback, StepClock))
        # The first steps also pay for memory that the later ones reuse.
        step = np.median(np.subtract(clock.ends, clock.starts)[len(clock.ends) // 2 :])
        wait = np.median(np.subtract(clock.starts[1:], clock.ends[:-1]))
        rates = f"{clock.scans / (step + wait):.1f} | {wait / (step + wait):.1%}"
        for operations in (clock.in_the_network, clock.counter.get_total_flops()):
            rates += f" | {operations / step / best:.0%}"
        print(f"| {config} | {rates} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", default=CONFIGS, help="such as compact/cmae")
    configs = parser.parse_args().configs
    logging.disable(logging.INFO)
    print(f"{torch.get_num_threads()} threads, torch {torch.__version__}")
    with tempfile.TemporaryDirectory() as name:
        training(Path(name), configs)


if __name__ == "__main__":
    main()
