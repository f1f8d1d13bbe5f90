"""Running a model file on ONNX Runtime, which starts at once.

A graph holds no weights: they come from the model file. So a shipped network's graph serves every
fine-tuning of it. Any other backbone's is in its own file.
"""

import gzip
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from dental_lightning.errors import BadFile, naming_file
from dental_lightning.models.model_file import SHIPPED, Kind, ModelFile, read_model
from dental_lightning.runtime.workers import is_worker, threads

_OF_THE_DATA = {"cut_base"}  # settings that change no computation


def graph_path(kind: Kind) -> Path:
    return SHIPPED[kind].with_suffix(".onnx.gz")


def has_graph(file: ModelFile, kind: Kind) -> bool:
    if file.graph:
        return kind == "Backbone"
    return kind in SHIPPED and _build(file) == _shipped_build(kind)


@cache
def _shipped_build(kind: Kind) -> dict[str, Any]:
    return _build(read_model(SHIPPED[kind]))


def _build(file: ModelFile) -> dict[str, Any]:
    """A setting that is off is as one that an earlier release did not have."""
    name, settings = file.record.backbone["name"], file.record.backbone["settings"]
    return {key: v for key, v in settings.items() if v and key not in _OF_THE_DATA} | {"": name}


class OnnxRunner:
    """Gives what the network's `infer` does. Each call takes one core, and threads may share it."""

    def __init__(self, file: ModelFile, kind: Kind) -> None:
        # By default it reports its use to Microsoft, from the moment that it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        with naming_file(file.path):
            stored = safetensors.numpy.load_file(file.path)
        weights = {key: value.astype(np.float32) for key, value in stored.items()}
        if not all(np.isfinite(value).all() for value in weights.values()):
            raise BadFile(file.path, "some of its weights are NaN or infinite")

        options = onnxruntime.SessionOptions()
        # With no pool of its own it survives a fork, and never spins while NumPy works.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a second copy of the working memory
        options.enable_mem_reuse = False  # its plan holds buffers for later, and doubles the peak
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.log_severity_level = 4
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(value) for value in weights.values()]
        options.add_external_initializers(list(weights), values)
        graph = gzip.decompress(file.graph or graph_path(kind).read_bytes())
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception:  # its errors share no base but this
            raise BadFile(file.path, "its weights do not fit its settings") from None
        self._freeing = onnxruntime.RunOptions()
        self._freeing.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [o.name for o in self._session.get_outputs() if o.name.startswith("out_")]

    def __call__(self, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        # Each thread keeps its own working memory. A worker can hand that on to NumPy for free.
        options = self._freeing if is_worker() and threads() > 1 else None
        outputs = self._session.run(
            self._outputs, {key: inputs[key] for key in self._inputs}, options
        )
        names = (name.removeprefix("out_") for name in self._outputs)
        return dict(zip(names, outputs, strict=True))
