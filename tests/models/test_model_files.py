import json
import os
from pathlib import Path

import pytest
import safetensors.torch
import torch
from safetensors import safe_open
from support import fit

from dental_lightning.cli.main import main
from dental_lightning.errors import BadFile
from dental_lightning.models.model import Model
from dental_lightning.models.model_file import SHIPPED_MODEL, read_model
from dental_lightning.models.onnx_runner import OnnxRunner
from dental_lightning.models.torch_runner import load_network
from dental_lightning.training.checkpoints import read_checkpoint, weights_under
from dental_lightning.training.export import export


@pytest.mark.parametrize("config", ["cmae_finetune.yaml", "mecsegnet_finetune.yaml"])
def test_an_exported_model_holds_the_checkpoints_weights(jaws, tmp_path, capsys, config):
    checkpoint = (
        fit(config, jaws / "3d-iosseg", tmp_path, "--trainer.max_steps=2") / "checkpoints/best.ckpt"
    )
    assert main(["export", str(checkpoint), "--out", str(tmp_path / "model")]) == 0
    weights = weights_under("backbone.", read_checkpoint(checkpoint)[1])
    torch.testing.assert_close(
        load_network(read_model(tmp_path / "model"), "Backbone").state_dict(),
        weights,
        atol=0,
        rtol=0,
    )
    assert isinstance(Model(tmp_path / "model", "Backbone").load(), OnnxRunner)

    words = [
        "evaluate",
        f"--data={jaws / '3d-iosseg'}",
        f"--model={tmp_path / 'model'}",
        f"--out={tmp_path}",
    ]
    assert main([*words, "--part=train"]) == 1
    assert "has learnt from all these scans" in capsys.readouterr().err
    assert main([*words, "--part=all"]) == 0
    assert "has learnt from 10 of these scans" in capsys.readouterr().out
    figures = json.loads((tmp_path / "metrics.json").read_text())
    assert (figures["scans"], figures["with_seen"]["scans"]) == (6, 16)


def test_a_pretraining_checkpoint_is_no_model(jaws, tmp_path):
    run = fit("cmae.yaml", jaws / "3d-iosseg", tmp_path, "--trainer.max_steps=1")
    with pytest.raises(BadFile, match="fine-tune it first"):
        export(run / "checkpoints/best.ckpt", tmp_path / "model")


def test_a_pickle_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"dental_lightning": Trap()}, tmp_path / "a.ckpt")
    with pytest.raises(BadFile, match="more than weights"):
        read_checkpoint(tmp_path / "a.ckpt")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"backbone": {"name": "os.mkdir", "settings": {"path": "sprung"}}}, "no Backbone"),
        (
            {"backbone": {"name": "dental_lightning.nn.layers.nn.Linear", "settings": {}}},
            "no Backbone",
        ),
        (
            {
                "backbone": {
                    "name": "dental_lightning.nn.archnet.ArchNet",
                    "settings": {"widths": [10**5] * 4},
                }
            },
            "do not fit",
        ),
        ({"format": 2}, "later release"),
    ],
)
def test_a_model_file_is_not_trusted(tmp_path, change, cause):
    with safe_open(SHIPPED_MODEL, "pt") as stored:
        header = json.loads(stored.metadata()["dental_lightning"])
    header["record"] |= change
    weights = safetensors.torch.load_file(SHIPPED_MODEL)
    safetensors.torch.save_file(
        weights, tmp_path / "model", {"dental_lightning": json.dumps(header)}
    )
    with pytest.raises(BadFile, match=cause):
        load_network(read_model(tmp_path / "model"), "Backbone")


def test_the_shipped_weights_are_within_5_mb():
    files = list(SHIPPED_MODEL.parent.glob("*.safetensors"))
    assert len(files) == 4
    assert sum(file.stat().st_size for file in files) <= 5_000_000


STORED = Path(__file__).parents[1] / "stored"


def test_files_of_format_1_still_open_and_mean_the_same(tmp_path):
    stored = safetensors.torch.load_file(STORED / "format-1.answer.safetensors")
    logits = stored.pop("logits")
    export(STORED / "format-1.ckpt", tmp_path / "model")
    for path in (STORED / "format-1.safetensors", tmp_path / "model"):
        model = read_model(path)
        assert len(model.record.trained_on) == 10
        torch.testing.assert_close(
            load_network(model, "Backbone")(stored).logits, logits, atol=1e-3, rtol=1e-3
        )
