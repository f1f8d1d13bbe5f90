"""From a checkpoint to a model file."""

import contextlib
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy

from dental_lightning.errors import BadFile
from dental_lightning.models.model_file import ModelFile, read_model, write_model
from dental_lightning.models.onnx_runner import OnnxRunner, has_graph
from dental_lightning.models.torch_runner import TorchRunner, build_network, network_class
from dental_lightning.nn.backbone import Backbone
from dental_lightning.training.checkpoints import read_checkpoint, weights_under
from dental_lightning.training.graphs import example, graph_of

_AGREEING = 0.99  # of the values; a tie between two neighbours may fall either way


def export(checkpoint: Path, out: Path, half: bool = False) -> None:
    """Write the weights and settings. `add_graph` can then make the file run without torch."""
    record, stored = read_checkpoint(checkpoint)
    if not (weights := weights_under("backbone.", stored)):
        raise BadFile(checkpoint, "it holds a pretrained encoder only; fine-tune it first")
    if not record.side_outputs:
        raise BadFile(
            checkpoint, "it was trained with side_weight 0, so it cannot find whole teeth"
        )
    if out.exists() and out.samefile(checkpoint):
        raise BadFile(out, "it is the checkpoint itself; choose another --out")
    network = build_network(record, weights, "Network", checkpoint)
    if half:  # a batch norm's variance can pass the range of 16 bits, and vectors are small anyway
        weights = {key: value.half() if value.ndim > 1 else value for key, value in weights.items()}
    write_model(out, record, network.preparation, {k: v.numpy() for k, v in weights.items()})


def add_graph(path: Path) -> str | None:
    """Let a backbone's file run on ONNX Runtime. Returns the cause if it cannot."""
    file = read_model(path)
    is_backbone = issubclass(network_class(file.record, "Network", path), Backbone)
    if not is_backbone or has_graph(file, "Backbone"):
        return None
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # a failure prints the whole graph
            file = replace(file, graph=graph_of(file, "Backbone"))
        if not _runs_as_in_torch(file):
            return "its ONNX graph computes something else"
    except Exception:  # the errors of the exporter and the runtime share no other base
        return "ONNX cannot express it"
    write_model(path, file.record, file.preparation, safetensors.numpy.load_file(path), file.graph)
    return None


def _runs_as_in_torch(file: ModelFile) -> bool:
    """On another jaw than the graph was traced with."""
    inputs = {key: value.numpy() for key, value in example(file, "Backbone", 1)[0].items()}
    ours, theirs = (runner(file, "Backbone")(inputs) for runner in (OnnxRunner, TorchRunner))
    close = (np.isclose(ours[key], value, 1e-2, 1e-2).mean() for key, value in theirs.items())
    return bool(min(close) > _AGREEING)
