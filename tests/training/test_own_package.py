"""A backbone in the user's own package."""

import subprocess
import sys
from dataclasses import replace

import pytest
import safetensors.numpy
from support import table

from dental_lightning.cli.main import main
from dental_lightning.datasets.synthetic.layouts import synthesize
from dental_lightning.models.model_file import SHIPPED_MODEL, read_model, write_model

MODULE = """
from dataclasses import dataclass

import torch

from dental_lightning.nn.archnet import ArchNet


@dataclass(eq=False, repr=False)
class Mine(ArchNet):
    def __post_init__(self):
        super().__post_init__()
        self.register_buffer("gain", torch.ones(1), persistent=False)

    def face_features(self, batch):
        return self.gain * super().face_features(batch)
"""
# As on Windows and macOS, where a worker starts afresh.
SPAWNING = """
import multiprocessing, sys
from dental_lightning.cli.main import main
multiprocessing.set_start_method("spawn")
sys.exit(main())
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    """The shipped weights, in a file that names the user's class."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "mynets.py").write_text(MODULE)
    shipped = read_model(SHIPPED_MODEL)
    record = replace(shipped.record, backbone=shipped.record.backbone | {"name": "mynets.Mine"})
    write_model(
        tmp_path / "start", record, shipped.preparation, safetensors.numpy.load_file(SHIPPED_MODEL)
    )
    return "start"


def test_a_file_alone_imports_nothing(model, jaws, tmp_path, monkeypatch):
    (tmp_path / "mynets.py").write_text("open('sprung', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    words = ["fit", "--config=configs/shipped/adapt.yaml", f"--data.root={jaws / 'folder'}"]
    assert main([*words, f"--model.weights={model}"]) == 1
    scan = jaws / "folder/patient3_upper.stl"
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "dental_lightning",
            "predict",
            scan,
            "--out=out",
            f"--model={model}",
        ],
        capture_output=True,
        text=True,
    )
    assert "name that with --import" in done.stderr
    assert not (tmp_path / "sprung").exists()


def test_fit_export_predict_and_evaluate(model, tmp_path, capsys):
    synthesize(tmp_path / "jaws", "3d-iosseg", 4, 12000, 0)
    words = ["fit", "--import=mynets", "--config=configs/shipped/adapt.yaml", "--data.root=jaws"]
    words += ["--model.backbone=mynets.Mine", f"--model.weights={model}", "--data.variants=0"]
    assert main([*words, "--trainer.max_steps=1", "--data.batch_size=1"]) == 0
    assert capsys.readouterr().out.endswith("--import mynets\n")
    best = "runs/shipped/adapt/version_0/checkpoints/best.ckpt"
    assert main(["--import", "mynets", "export", best, "--out=mine"]) == 0
    assert read_model(tmp_path / "mine").name == "Mine"

    own = ["--import=mynets", "--model=mine"]
    assert main(["evaluate", *own, "--data=jaws", "--out=report"]) == 0
    assert all(float(row["oa"]) > 0.8 for row in table(tmp_path / "report/scans.csv"))
    command = [
        sys.executable,
        "-c",
        SPAWNING,
        "predict",
        "--import=mynets",
        f"--model={model}",  # it has no graph, so each worker needs the module
        "jaws/test",
        "--out=out",
        "--workers=2",
    ]
    subprocess.run(command, check=True, timeout=300)
    assert [row["status"] for row in table(tmp_path / "out/summary.csv")] == ["done"] * 2


@pytest.mark.parametrize(("name", "words"), [("nowhere", "No module"), ("a/b.py", "module's name")])
def test_a_module_that_cannot_be_imported(model, capsys, name, words):
    assert main(["inspect", ".", "--import", name]) == 1
    assert words in capsys.readouterr().err
