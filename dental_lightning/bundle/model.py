"""Model files: safetensors, with the network's settings as JSON in the header."""

import importlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Generic, TypeVar

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from dental_lightning.bundle.checkpoint import (
    RECORD_KEY,
    Record,
    parse_record,
    read_checkpoint,
    weights_under,
)
from dental_lightning.errors import BadFile, blame
from dental_lightning.files import file_digest, write_whole
from dental_lightning.nn.backbone import Network

SHIPPED_MODEL = Path(__file__).with_name("segmenter.safetensors")

Kind = TypeVar("Kind", bound=Network)


@dataclass(frozen=True)
class Model(Generic[Kind]):
    """A network ready to predict. Its `version` is the start of its file's SHA-256."""

    network: Kind
    record: Record
    name: str
    version: str


def export(checkpoint: Path, out: Path, half: bool = False) -> None:
    record, stored = read_checkpoint(checkpoint)
    if not (weights := weights_under("backbone.", stored)):
        raise BadFile(checkpoint, "it holds a pretrained encoder only; fine-tune it first")
    if not record.side_outputs:
        raise BadFile(
            checkpoint, "it was trained with side_weight 0, so it cannot find whole teeth"
        )
    if out.exists() and out.samefile(checkpoint):
        raise BadFile(out, "it is the checkpoint itself; choose another --out")
    network = _build(record, weights, Network, checkpoint)
    if half:  # a batch norm's variance can pass the range of 16 bits, and vectors are small anyway
        weights = {key: value.half() if value.ndim > 1 else value for key, value in weights.items()}
    header = {"record": asdict(record), "preparation": asdict(network.preparation)}
    write_whole(out, safetensors.torch.save(weights, {RECORD_KEY: json.dumps(header)}))


def read_model(path: Path, kind: type[Kind]) -> Model[Kind]:
    with blame(path):
        version = file_digest(path)[:12]
        try:
            with safe_open(path, "pt") as stored:
                header = json.loads(stored.metadata()[RECORD_KEY])
                weights = {key: stored.get_tensor(key) for key in stored.keys()}  # noqa: SIM118
            record = parse_record(header["record"], path)
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise BadFile(
                path, "it is no model file; `dental-lightning export` makes one"
            ) from None
        network = _build(record, weights, kind, path)
    return Model(network.eval().requires_grad_(False), record, type(network).__name__, version)


def _build(record: Record, weights: dict[str, torch.Tensor], kind: type[Kind], path: Path) -> Kind:
    name = record.backbone["name"]
    try:
        network_class = _network_class(name, kind)
        # Built without memory, so that false settings are found out before they cost any.
        with torch.device("meta"):
            network = network_class(**record.backbone["settings"])
        exact = {
            key: value.float() if value.is_floating_point() else value
            for key, value in weights.items()
        }
        network.load_state_dict(exact, assign=True)
    except (ImportError, LookupError):
        raise BadFile(
            path, f"it holds a {name[:100]!r}, which is no {kind.__name__} known here"
        ) from None
    except (RuntimeError, TypeError, ValueError):
        raise BadFile(path, "its weights do not fit its settings") from None
    if not all(value.isfinite().all() for value in exact.values()):
        raise BadFile(path, "some of its weights are NaN or infinite")
    return network


def _network_class(name: str, kind: type[Kind]) -> type[Kind]:
    """A file may name one of this package's networks, or one that the program has defined."""
    if name.startswith("dental_lightning.nn."):
        importlib.import_module(name.rpartition(".")[0])
    known = [kind]
    for network in known:
        if f"{network.__module__}.{network.__name__}" == name:
            return network
        known += network.__subclasses__()
    raise LookupError(name)
