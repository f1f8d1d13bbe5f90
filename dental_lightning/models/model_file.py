"""Model files: safetensors, with the network's settings as JSON in the header."""

import base64
import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from dental_lightning.errors import BadFile, naming_file
from dental_lightning.models.record import RECORD_KEY, Record, parse_record
from dental_lightning.preparation import Preparation
from dental_lightning.runtime.files import file_digest, write_whole

WEIGHTS = Path(__file__).with_name("weights")
SHIPPED_MODEL = WEIGHTS / "segmenter.safetensors"

Kind = Literal["Network", "Backbone", "PoseNet", "ToothNet", "FrameNet"]
"""The class that a file's network must be of."""
SHIPPED: dict[Kind, Path] = {
    "Backbone": SHIPPED_MODEL,
    "PoseNet": WEIGHTS / "pose.safetensors",
    "ToothNet": WEIGHTS / "numbering.safetensors",
    "FrameNet": WEIGHTS / "frames.safetensors",
}


@dataclass(frozen=True)
class ModelFile:
    """What a model file's header says.

    Attributes:
        version: The start of the file's SHA-256.
        graph: The network's ONNX graph without its weights, gzipped; or empty.
    """

    path: Path
    record: Record
    preparation: Preparation
    version: str
    graph: bytes = field(default=b"", repr=False)

    @property
    def name(self) -> str:
        return self.record.backbone["name"].rpartition(".")[2]


def read_model(path: Path) -> ModelFile:
    with naming_file(path):
        version = file_digest(path)[:12]
        try:
            with safe_open(path, "numpy") as stored:
                header = json.loads(stored.metadata()[RECORD_KEY])
                graph = base64.b64decode(header.get("graph", ""))
                # Files from before there were checksums have none.
                if "checksum" in header and header["checksum"] != _checksum(load_file(path), graph):
                    raise BadFile(path, "it is damaged: its weights do not match their checksum")
            record, settings = parse_record(header["record"], path), header["preparation"]
            preparation = Preparation(**settings | {"levels": tuple(settings["levels"])})
        except (SafetensorError, LookupError, TypeError, ValueError):
            raise BadFile(
                path, "it is no model file; `dental-lightning export` makes one"
            ) from None
    return ModelFile(path, record, preparation, version, graph)


def write_model(
    path: Path,
    record: Record,
    preparation: Preparation,
    weights: dict[str, np.ndarray],
    graph: bytes = b"",
) -> None:
    header = {
        "record": asdict(record),
        "preparation": asdict(preparation),
        "checksum": _checksum(weights, graph),
        "graph": base64.b64encode(graph).decode(),
    }
    write_whole(path, save(weights, {RECORD_KEY: json.dumps(header)}))


def _checksum(weights: dict[str, np.ndarray], graph: bytes) -> str:
    checksum = hashlib.sha256(graph)
    for key in sorted(weights):
        checksum.update(weights[key].tobytes())
    return checksum.hexdigest()
