"""ONNX graphs from torch modules.

`make graphs` runs this for the shipped networks. It is needed whenever the code or the settings of
one of them change, and not for new weights.
"""

import gzip
import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from dental_lightning.datasets.synthetic.jaws import synthetic_jaw
from dental_lightning.models.model_file import SHIPPED, Kind, ModelFile, read_model
from dental_lightning.models.onnx_runner import graph_path
from dental_lightning.models.torch_runner import load_network
from dental_lightning.nn.backbone import Batch, Network
from dental_lightning.preparation.sample import prepare


def example(file: ModelFile, kind: Kind, size: int) -> tuple[Batch, dict[str, dict[int, str]]]:
    """Inputs with `size` teeth or clouds, and the axes of each that may have any length."""
    points = file.record.backbone["settings"].get("points")
    if kind == "PoseNet":
        clouds = {key: torch.randn(size, points, 3) for key in ("points", "normals")}
        return clouds, {key: {0: "clouds"} for key in clouds}
    if kind == "ToothNet":
        return {"clouds": torch.randn(4, size, points, 6)}, {"clouds": {0: "arches", 1: "teeth"}}
    if kind == "FrameNet":
        inputs = {"clouds": torch.randn(size, points, 6), "shapes": torch.arange(size) % 4}
        return inputs, {"clouds": {0: "teeth", 1: "points"}, "shapes": {0: "teeth"}}
    _, sample = prepare(synthetic_jaw("upper", np.random.default_rng(size)).mesh, file.preparation)
    return {key: torch.from_numpy(value)[None] for key, value in sample.items()}, {}


class _Inference(nn.Module):
    """`infer`, with the weights as its first arguments."""

    def __init__(self, network: Network, names: list[str]) -> None:
        super().__init__()
        self.names, self.count = names, len(network.state_dict())
        self.held = [_Infer(network)]  # in a list, so that its own weights are not exported

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        named = list(zip(self.names, tensors, strict=True))
        weights = {f"network.{name}": value for name, value in named[: self.count]}
        with _PlainGathers():
            outputs = torch.func.functional_call(
                self.held[0], weights, (dict(named[self.count :]),)
            )
        return tuple(outputs.values())


class _Infer(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Batch) -> Batch:
        return self.network.infer(inputs)


class _PlainGathers(TorchFunctionMode):
    """Exported as it is, `embedding_bag` becomes a loop that takes seconds."""

    def __torch_function__(
        self, function: Callable[..., Any], _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is not torch.nn.functional.embedding_bag:
            return function(*args, **kwargs or {})
        rows, values = args[:2]
        return (kwargs["per_sample_weights"][:, None] @ values[rows])[:, 0]


def graph_of(file: ModelFile, kind: Kind) -> bytes:
    """Gzipped, and without the weights."""
    network, (inputs, free) = load_network(file, kind), example(file, kind, 5)
    weights = network.state_dict()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists what torchvision would add
    arguments = {**weights, **inputs}
    program = torch.onnx.export(
        _Inference(network, list(arguments)).eval(),
        tuple(arguments.values()),
        input_names=list(arguments),
        output_names=[f"out_{name}" for name in network.infer(inputs)],
        dynamic_shapes=(tuple(free.get(name, {}) for name in arguments),),
        opset_version=20,
        verbose=False,
    )
    assert program
    model = program.model_proto
    _hand_over_weights(model.graph, weights)
    return gzip.compress(model.SerializeToString(), mtime=0)


def _hand_over_weights(graph: onnx.GraphProto, weights: Batch) -> None:
    """Make them constants that the runner supplies, and drop what only helps to debug."""
    used = {name for node in graph.node for name in node.input}
    for name, value in weights.items():
        if name not in used:  # ONNX Runtime would drop it, and then refuse its value
            graph.output.append(
                onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, value.shape)
            )
        graph.input.remove(next(each for each in graph.input if each.name == name))
        constant = graph.initializer.add(
            name=name, data_type=onnx.TensorProto.FLOAT, dims=value.shape
        )
        constant.data_location = onnx.TensorProto.EXTERNAL
        constant.external_data.add(key="location", value="weights")
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # they hold the paths of source files
    graph.ClearField("value_info")


if __name__ == "__main__":
    for shipped in SHIPPED:
        graph_path(shipped).write_bytes(graph_of(read_model(SHIPPED[shipped]), shipped))
