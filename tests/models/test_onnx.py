import os
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
import safetensors.numpy
import torch
from support import BACKBONES, tiny

from dental_lightning import DentalError, Segmenter
from dental_lightning.mesh.formats import stl
from dental_lightning.models.model import Model
from dental_lightning.models.model_file import SHIPPED, SHIPPED_MODEL, read_model, write_model
from dental_lightning.models.onnx_runner import OnnxRunner
from dental_lightning.models.record import Record
from dental_lightning.models.torch_runner import TorchRunner
from dental_lightning.nn.archnet import ArchNet
from dental_lightning.nn.backbone import Backbone
from dental_lightning.preparation import Preparation
from dental_lightning.training.export import add_graph
from dental_lightning.training.graphs import example


@pytest.mark.parametrize("kind", SHIPPED)
def test_each_graph_computes_what_its_module_does(kind):
    """If this fails after a change to a network, run `make graphs`."""
    file = read_model(SHIPPED[kind])
    runners = OnnxRunner(file, kind), TorchRunner(file, kind)
    for size in (1, 2, 14)[kind == "Backbone" :]:
        inputs = {key: value.numpy() for key, value in example(file, kind, size)[0].items()}
        ours, theirs = (run(inputs) for run in runners)
        assert ours.keys() == theirs.keys()
        for key, value in theirs.items():
            np.testing.assert_allclose(ours[key], value, atol=2e-3, rtol=1e-3)


def test_both_runners_give_the_same_labels(full_jaw):
    ours, theirs = (
        Segmenter(device=d).segment(full_jaw.mesh).face_labels for d in ("cpu", "cpu:0")
    )
    assert (ours == theirs).mean() > 0.9999


def rewritten(path, change):
    file, weights = read_model(SHIPPED_MODEL), safetensors.numpy.load_file(SHIPPED_MODEL)
    write_model(path, file.record, file.preparation, weights | change(weights))
    return path


def test_a_fine_tuning_runs_on_the_shipped_graph_with_its_own_weights(tmp_path):
    path = rewritten(tmp_path / "a", lambda w: {"predict.bias": w["predict.bias"] + 1})
    inputs = {k: v.numpy() for k, v in example(read_model(path), "Backbone", 0)[0].items()}
    tuned, shipped = (Model(each, "Backbone") for each in (path, SHIPPED_MODEL))
    assert isinstance(tuned.load(), OnnxRunner)
    np.testing.assert_allclose(tuned(inputs)["lower"], shipped(inputs)["lower"] + 1, atol=1e-4)


def saved(network, path):
    weights = {key: value.numpy() for key, value in network.state_dict().items()}
    write_model(path, Record("Segmentation", network.description()), network.preparation, weights)
    return path


@pytest.mark.parametrize("backbone", [each for each in BACKBONES if each is not ArchNet])
def test_every_backbone_gets_a_graph_of_its_own(backbone, tmp_path):
    torch.manual_seed(0)
    network = tiny(backbone).eval().requires_grad_(False)
    path = saved(network, tmp_path / "a")
    assert add_graph(path) is None
    runner, batch = Model(path, "Backbone").load(), example(read_model(path), "Backbone", 2)[0]
    assert isinstance(runner, OnnxRunner)
    ours = runner({key: value.numpy() for key, value in batch.items()})["probabilities"]
    assert np.isclose(ours, network(batch).logits.softmax(-1), atol=1e-4).mean() > 0.99


@dataclass(eq=False, repr=False)
class Awkward(Backbone):
    fault: str = ""

    def __post_init__(self):
        super().__init__(Preparation((300,), 4), 9)

    def face_features(self, batch):
        features = batch["corners"].flatten(2)
        if self.fault == "branches on its data":
            return features if features.sum() > 0 else -features
        return features + torch.compiler.is_exporting()


@pytest.mark.parametrize(
    ("fault", "cause"), [("branches on its data", "cannot express"), ("differs", "something else")]
)
def test_a_backbone_with_no_true_graph_runs_through_torch(tmp_path, fault, cause):
    path = saved(Awkward(fault), tmp_path / "a")
    assert cause in add_graph(path)
    assert isinstance(Model(path, "Backbone").load(), TorchRunner)


def test_damaged_weights_are_refused(tmp_path):
    with pytest.raises(DentalError, match="do not fit"):
        Segmenter(rewritten(tmp_path / "a", lambda w: {"predict.bias": w["predict.bias"][1:]}))
    with pytest.raises(DentalError, match="NaN"):
        Segmenter(rewritten(tmp_path / "a", lambda w: {"predict.bias": w["predict.bias"] * np.nan}))
    path = rewritten(tmp_path / "a", lambda _: {})
    path.write_bytes(path.read_bytes()[:-64] + bytes(64))
    with pytest.raises(DentalError, match="checksum"):
        Segmenter(path)


def test_a_lab_needs_no_torch_and_no_telemetry_is_kept(full_jaw, tmp_path):
    (tmp_path / "a.stl").write_bytes(stl.encode(full_jaw.mesh))
    (home := tmp_path / "home").mkdir()
    script = """
import sys, dental_lightning
from dental_lightning.cli.main import main
dental_lightning.Segmenter().segment("a.stl").save("out/a")
for words in ("edit out/a --approve", "crowns out/a", "measure out"):
    assert main(words.split()) == 0
assert not {"torch", "lightning", "wandb", "matplotlib"} & sys.modules.keys()
"""
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "ORT_", "CI"))}
    environment = plain | {"HOME": str(home)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert not list(home.iterdir())  # where ONNX Runtime would queue its reports
