"""Running a model file through torch. Nothing else below `nn/` imports it."""

import importlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from dental_lightning.errors import BadFile, DentalError, naming_file
from dental_lightning.models.model_file import Kind, ModelFile
from dental_lightning.models.record import Record
from dental_lightning.nn.backbone import Backbone, Network
from dental_lightning.nn.framenet import FrameNet
from dental_lightning.nn.posenet import PoseNet
from dental_lightning.nn.toothnet import ToothNet
from dental_lightning.runtime.imports import import_own_modules

_KINDS: dict[Kind, type[Network]] = {
    "Network": Network,
    "Backbone": Backbone,
    "PoseNet": PoseNet,
    "ToothNet": ToothNet,
    "FrameNet": FrameNet,
}


class TorchRunner:
    """Calls the network's `infer` on arrays."""

    def __init__(self, file: ModelFile, kind: Kind, device: Any = None) -> None:
        self.network = load_network(file, kind)
        try:
            self.device = torch.device(device or "cpu")
            torch.ones(1, device=self.device).cpu()
        except (AssertionError, ImportError, RuntimeError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise DentalError(f"the device {device!r} cannot be used: {cause}") from None
        self.network.to(self.device)

    @torch.inference_mode()
    def __call__(self, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        batch = {key: torch.from_numpy(value).to(self.device) for key, value in inputs.items()}
        return {key: value.cpu().numpy() for key, value in self.network.infer(batch).items()}


def load_network(file: ModelFile, kind: Kind) -> Network:
    with naming_file(file.path):
        # Not mapped into memory, as Windows could then not replace the file.
        weights = safetensors.torch.load(file.path.read_bytes())
        return build_network(file.record, weights, kind, file.path).eval().requires_grad_(False)


def build_network(
    record: Record, weights: dict[str, torch.Tensor], kind: Kind, path: Path
) -> Network:
    make, settings = network_class(record, kind, path), record.backbone["settings"]
    exact = {key: v.float() if v.is_floating_point() else v for key, v in weights.items()}
    try:
        # Built without memory, so that false settings are found out before they cost any.
        with torch.device("meta"):
            network = make(**settings)
        network.load_state_dict(exact, assign=True)
        if _lacks_values(network):
            network = make(**settings)
            network.load_state_dict(exact, assign=True)
    except (LookupError, RuntimeError, TypeError, ValueError):
        raise BadFile(path, "its weights do not fit its settings") from None
    if not all(value.isfinite().all() for value in exact.values()):
        raise BadFile(path, "some of its weights are NaN or infinite")
    trained_on, pretrained_on = seen_scans(network)
    trained_on[:], pretrained_on[:] = record.trained_on, record.pretrained_on
    return network


def _lacks_values(network: Network) -> bool:
    """Whether it has tensors that no file stores, such as a non-persistent buffer."""
    attributes = [value for module in network.modules() for value in vars(module).values()]
    return any(torch.is_tensor(v) and v.is_meta for v in (*network.buffers(), *attributes))


def seen_scans(network: Network) -> tuple[list[str], list[str]]:
    """A record's `trained_on` and `pretrained_on`, which stay with the weights in memory."""
    return vars(getattr(network, "encoder", network)).setdefault("seen_scans", ([], []))


def network_class(record: Record, kind: Kind, path: Path) -> type[Network]:
    """A file may name one of this package's networks, or one that the program has defined."""
    import_own_modules()
    name = record.backbone["name"]
    if is_ours := name.startswith("dental_lightning.nn."):
        with suppress(ImportError):
            importlib.import_module(name.rpartition(".")[0])
    known = [_KINDS[kind]]
    for network in known:
        if f"{network.__module__}.{network.__name__}" == name:
            return network
        known += network.__subclasses__()
    hint = "" if is_ours else ". If you trust its module, name that with --import"
    raise BadFile(path, f"it holds a {name[:100]!r}, which is no {kind} known here{hint}")
