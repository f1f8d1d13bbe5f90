"""What stored weights say about themselves, and reading a checkpoint."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from dental_lightning.errors import BadFile, blame

FORMAT = 1
RECORD_KEY = "dental_lightning"


@dataclass
class Record:
    """Stored with all weights.

    Attributes:
        task: The name of the module that trained them.
        backbone: See `Network.description`.
        trained_on: The identities of the scans whose labels they have seen.
        pretrained_on: The identities of the scans that they have seen without labels.
        mirrored: Whether they have learnt from mirror images, so that a mirrored pass helps.
        side_outputs: Whether they have learnt the jaw and the teeth's centres.
    """

    task: str
    backbone: dict[str, Any]
    trained_on: list[str] = field(default_factory=list)
    pretrained_on: list[str] = field(default_factory=list)
    mirrored: bool = False
    side_outputs: bool = True
    format: int = FORMAT

    @property
    def seen(self) -> set[str]:
        return {*self.trained_on, *self.pretrained_on}


def parse_record(stored: Any, path: Path) -> Record:
    try:
        if stored["format"] > FORMAT:
            raise BadFile(path, "it was written by a later release; upgrade dental-lightning")
        record = Record(**stored)
        record.backbone = {
            "name": str(record.backbone["name"]),
            "settings": {**record.backbone["settings"]},
        }
        return record
    except (TypeError, KeyError):
        raise BadFile(path, "it was not written by dental-lightning") from None


def read_checkpoint(path: Path) -> tuple[Record, dict[str, Any]]:
    """A checkpoint's record, and the whole of it."""
    with blame(path), path.open("rb") as file:
        try:
            checkpoint = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # a damaged pickle can raise anything
            raise BadFile(
                path, "it is damaged, is no checkpoint, or holds more than weights"
            ) from None
    stored = checkpoint.get(RECORD_KEY) if isinstance(checkpoint, dict) else None
    return parse_record(stored, path), checkpoint


def weights_under(prefix: str, checkpoint: dict[str, Any]) -> dict[str, torch.Tensor]:
    weights = checkpoint.get("state_dict", {}).items()
    return {key.removeprefix(prefix): value for key, value in weights if key.startswith(prefix)}


def check_fit(
    record: Record, wanted: dict[str, Any], path: Path, free: tuple[str, ...] = ()
) -> None:
    """Refuse weights made for another backbone, or other settings than the `free` ones."""
    name, settings = record.backbone["name"], record.backbone["settings"]
    if name != wanted["name"]:
        raise BadFile(path, f"it holds a {name}, but the config builds a {wanted['name']}")
    differences = [
        f"backbone.{key} is {settings[key]} there and {value} here"
        for key, value in wanted["settings"].items()
        if key not in free and settings.get(key, value) != value
    ]
    if differences:
        raise BadFile(path, f"it does not fit the config: {'; '.join(differences)}")


def load_weights(module: torch.nn.Module, weights: dict[str, torch.Tensor], path: Path) -> None:
    try:
        module.load_state_dict(weights)
    except RuntimeError:
        raise BadFile(path, "its weights do not fit the network") from None
