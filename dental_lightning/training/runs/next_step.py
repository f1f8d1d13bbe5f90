"""The command that a user will want after a run."""

import json
from inspect import signature
from pathlib import Path
from typing import Any

import yaml

from dental_lightning.runtime.imports import own_modules
from dental_lightning.runtime.shell import command_line
from dental_lightning.training.datamodules import ScanDataModule
from dental_lightning.training.runs.configs import BEST, find_config, run_name
from dental_lightning.training.segmentation import Segmentation
from dental_lightning.training.task import Task

# Fine-tuning must hold out the same patients as pretraining did.
_SAME_DATA = (
    "root",
    "split",
    "numbering",
    "seed",
    "val_fraction",
    "test_fraction",
    "fold",
    "folds",
    "exclude",
    "patient_pattern",
    "unchecked",
    "cache_dir",
)


def next_command(config: str, options: Any, task: Task, data: ScanDataModule, folder: Path) -> str:
    best = str(folder / BEST)
    if isinstance(task, Segmentation) and data.parts["test"]:
        words = ["test", "--config", str(folder / "config.yaml"), "--ckpt_path", best]
    elif task.uses_labels:
        words = ["export", best, "--out", str(folder / "model.safetensors")]
    else:
        words = ["fit", *_fine_tuning(config, options, task), "--model.encoder", best]
    imports = [word for name in own_modules() for word in ("--import", name)]
    return command_line(["dental-lightning", *words, *imports])


def synthetic_command(configs: list[str]) -> str:
    words = [word for config in configs for word in ("--config", config)]
    fit = command_line(["dental-lightning", "fit", *words, "--data.root", "synthetic/3d-iosseg"])
    return f"dental-lightning synthesize --out synthetic\n  {fit}"


def _fine_tuning(config: str, options: Any, task: Task) -> list[str]:
    """The config's `_finetune` twin, with this run's data and encoder where they differ from it."""
    root = options.trainer.default_root_dir
    twins = [
        str(Path(config).with_name(f"{Path(config).stem}_finetune.yaml")),
        f"configs/{run_name(config, root)}_finetune.yaml",
    ]
    twin = next((name for name in twins if Path(find_config(name)).is_file()), None)
    changes = {"config": twin or "FINETUNE.yaml"}

    if not options.data.class_path.endswith(ScanDataModule.__name__):
        changes["data"] = options.data.class_path
    defaults = signature(ScanDataModule).parameters
    data = options.data.init_args
    changes |= {
        f"data.{key}": data[key] for key in _SAME_DATA if data[key] != defaults[key].default
    }

    if twin:
        model = yaml.safe_load(Path(find_config(twin)).read_bytes()).get("model", {})
        stated = model.get("init_args", {}).get("backbone", {}).get("init_args", {})
        network = task.network_class
        for key, value in task.record.backbone["settings"].items():
            theirs = json.dumps(stated.get(key, getattr(network, key)))
            if key not in getattr(network, "head_settings", ()) and json.dumps(value) != theirs:
                changes[f"model.backbone.{key}"] = value
    if root != "runs":
        changes["trainer.default_root_dir"] = root
    texts = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in changes.items()
    }
    return [word for key, text in texts.items() for word in (f"--{key}", text)]
