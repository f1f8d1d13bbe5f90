"""`sweep`, `trial`, `compare` and `export`."""

import os
import time
from argparse import Namespace
from pathlib import Path

from dental_lightning.cli.options import Commands, add_command

_TRIAL_OPTIONS = """Further options, each as --KEY=VALUE: pretrain_config, finetune_config, seed;
pretraining, self_training, test and synthetic (true or false); retraining (rounds after the first
fine-tuning); core_minutes (for all its trainings together); pretrain.KEY, finetune.KEY and
retrain.KEY for an option of one stage's `fit`, such as --pretrain.data.root;
and any option of `fit` for all stages."""


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "sweep", _sweep, further=_TRIAL_OPTIONS)
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    parser = add_command(commands, "trial", _trial, further=_TRIAL_OPTIONS)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in runs/")

    option = add_command(commands, "compare", _compare).add_argument
    option(
        "runs",
        nargs="+",
        metavar="[NAME=]RUN",
        help="the folder of a test, validate or fit, or the --out of a sweep or trial; "
        "runs of one NAME are its seeds or folds, and differences are from the first",
    )
    option(
        "--out", type=Path, default=Path("comparison"), metavar="DIR", help="default: comparison"
    )
    option("--part", choices=["val", "test"], help="of trials (default: test, if all have one)")

    option = add_command(commands, "export", _export).add_argument
    option("checkpoint", type=Path, metavar="CHECKPOINT")
    option("--out", type=Path, required=True, metavar="FILE")
    option("--half", action="store_true", help="store 16-bit weights, at half the size")


def _sweep(options: Namespace) -> None:
    """run a W&B sweep file here, with no account"""
    from dental_lightning.training.sweeps.sweep import Sweep
    from dental_lightning.training.sweeps.trial import parse_options

    for line in Sweep.read(options.file).run(options.out, parse_options(options.further)):
        print(line, flush=True)


def _trial(options: Namespace) -> None:
    """pretrain, then fine-tune: what a sweep runs"""
    from dental_lightning.training.sweeps.trial import Trial, parse_options

    out = options.out or Path("runs", f"trial-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")
    figures = Trial(parse_options(options.further), out).run()
    print(*(f"{key} {figures[key]:.4f}" for key in ("val/miou", "test/miou") if key in figures))


def _compare(options: Namespace) -> None:
    """a table of runs, with intervals and paired differences, and a picture"""
    from dental_lightning.evaluation.compare import compare

    print(compare(options.runs, options.out, options.part))


def _export(options: Namespace) -> None:
    """turn a fine-tuned checkpoint into a model file"""
    from dental_lightning.training.export import add_graph, export

    export(options.checkpoint, options.out, options.half)
    cause = add_graph(options.out)
    print(f"Wrote {options.out}" + (f". It will run through torch, as {cause}." if cause else ""))
