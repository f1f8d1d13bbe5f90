import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml
from PIL import Image
from support import CONFIGS, column, fit, in_new_process, shrunk, table

from dental_lightning.cli.main import main
from dental_lightning.training import Segmentation
from dental_lightning.training.sweeps.sweep import Sweep
from dental_lightning.training.sweeps.trial import Trial, parse_options

SWEEPS = sorted(path.name for path in (CONFIGS / "sweeps").iterdir())


def small(sweep, root, **point):
    """Options that shrink all stages of a sweep's trials."""
    trial = Trial(Sweep.read(f"configs/sweeps/{sweep}").options | point, Path())
    words = [f"--data.root={root}", "--trainer.max_steps=2", "--synthetic=false"]
    for stage in ("pretrain", "finetune"):
        if config := trial.config(stage):
            words += [f"--{stage}.{word[2:]}" for word in shrunk(config.removeprefix("configs/"))]
    return words


def offline_run(folder):
    """The one log that the real client has written, and the names of its pictures."""
    [path] = Path(folder).rglob("*.wandb")
    return path.read_bytes(), [p.name for p in path.parent.rglob("*.png")]


@pytest.mark.parametrize("sweep", SWEEPS)
def test_the_first_trial_of_every_sweep_runs(jaws, tmp_path, sweep):
    plan = Sweep.read(f"configs/sweeps/{sweep}")
    point = {key: values[0] for key, values in plan.parameters.items()}
    options = plan.options | parse_options(small(sweep, jaws / "3d-iosseg", **point)) | point
    assert 0 <= Trial(options, tmp_path).run()["val/miou"] <= 1
    pretrains = "_finetune" in options["finetune_config"] and point.get("pretraining") != "false"
    assert len(list(tmp_path.glob("pretrain-*"))) == pretrains


def test_a_sweep_goes_on_after_a_failure_and_repeats_nothing(jaws, tmp_path, capsys):
    plan = yaml.safe_load((CONFIGS / "sweeps/mask_ratio.yaml").read_text())
    plan["parameters"] = {"pretrain.model.mask_ratio": {"values": [7, 0.5]}, "seed": {"value": 2}}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(plan))
    words = ["sweep", str(tmp_path / "mine.yaml"), "--out", str(tmp_path / "out")]
    words += small("mask_ratio.yaml", jaws / "3d-iosseg")
    assert main(words) == 1
    assert "mask_ratio must be between" in capsys.readouterr().out

    failed, done = table(tmp_path / "out/results.csv")
    assert (failed["status"], done["status"], done["seed"]) == ("failed", "done", "2")
    [run] = (tmp_path / "out" / done["run"]).rglob("version_*")
    assert float(done["val/miou"]) == max(column(run, "val/miou"))
    [pretraining] = tmp_path.glob("out/pretrain-*/**/config.yaml")
    assert yaml.safe_load(pretraining.read_text())["model"]["init_args"]["mask_ratio"] == 0.5
    assert (tmp_path / "out/results.png").is_file()

    assert main([*words, "--pretrain.model.mask_ratio=0.5"]) == 0
    assert "Trial" not in capsys.readouterr().out


def test_a_stopped_trial_resumes_and_trials_share_pretraining(jaws, tmp_path, monkeypatch):
    options = Sweep.read("configs/sweeps/cmae_labels.yaml").options
    options |= parse_options(small("cmae_labels.yaml", jaws / "3d-iosseg"))
    first = Trial(options, tmp_path)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="killed"):
        patch.setattr(Segmentation, "on_fit_end", interrupt)
        first.run()
    assert first.figures() is None
    [stopped] = first.folder("finetune").rglob("version_0")
    assert first.run()["val/miou"] == max(column(stopped, "val/miou"))
    Trial(options | {"finetune.data.label_fraction": "0.5"}, tmp_path).run()
    assert len(list(tmp_path.glob("pretrain-*/**/version_*"))) == 1
    assert [path.name for path in tmp_path.rglob("*.ckpt")] == ["best.ckpt"] * 3


def interrupt(task):
    raise OSError("killed")


def test_the_command_line_that_a_wandb_agent_builds(jaws, tmp_path):
    from wandb.sdk.launch.sweeps.utils import create_sweep_command_args

    plan = yaml.safe_load((CONFIGS / "sweeps/mask_ratio.yaml").read_text())
    assert plan["parameters"]["pretrain.model.mask_ratio"]["values"] == [0.3, 0.4, 0.5, 0.6, 0.7]
    shrinking = parse_options(small("mask_ratio.yaml", jaws / "3d-iosseg"))
    chosen = {key: spec["values"][0] for key, spec in plan["parameters"].items()} | shrinking
    arguments = {key: {"value": value} for key, value in chosen.items()}
    macros = {
        "${env}": ["/usr/bin/env"],
        "${program}": [plan["program"]],
        "${args}": create_sweep_command_args({"args": arguments})["args"],
    }
    command = [part for word in plan["command"] for part in macros.get(word, [word])]
    (tmp_path / "chosen.yaml").write_text(yaml.safe_dump({"wandb_version": 1} | arguments))
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "WANDB_SWEEP_ID": "sweep",
        "WANDB_RUN_ID": "trial",
        "WANDB_SWEEP_PARAM_PATH": str(tmp_path / "chosen.yaml"),
    }
    command += ["--out=fixed", "--test=true"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
    logged, _ = offline_run(tmp_path)
    assert all(key in logged for key in (b"pretrain-val/reconstruction", b"test/miou"))
    assert plan["metric"]["name"].encode() in logged

    # An agent that meets a trial which has ended still learns its figures.
    shutil.rmtree(next(tmp_path.rglob("wandb")))
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
    assert b"val/miou" in offline_run(tmp_path)[0]


def test_wandb_gets_figures_and_settings_and_no_name(jaws, tmp_path):
    root = shutil.copytree(jaws / "folder", tmp_path / "Smithson")
    options = ["--trainer.max_steps=2", "--data.exclude=[patient1_upper]"]
    assert not list(fit("cmae.yaml", root, tmp_path / "plain", *options).rglob("wandb"))

    options.append("--config=configs/wandb.yaml")
    first = fit("cmae.yaml", root, tmp_path / "first", *options)
    options.append(f"--model.encoder={first / 'checkpoints/best.ckpt'}")
    second = fit("cmae_finetune.yaml", root, tmp_path / "second", *options)
    words = [
        f"--config={second / 'config.yaml'}",
        f"--ckpt_path={second / 'checkpoints/best.ckpt'}",
    ]
    done = in_new_process("test", *words, "--share_pictures=true", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    [third] = tmp_path.rglob("*_test/version_0")

    logged, pictures = zip(*map(offline_run, (first, second, third)), strict=True)
    keys = (b"train/loss", b"val/miou", b"val/iou_46", b"patch_faces")
    assert all(key in logged[1] for key in keys)
    kinds = [{name.split("_")[1] for name in names} for names in pictures]
    assert kinds == [set(), {"confusion", "teeth"}, {"0", "1", "confusion", "teeth"}]
    lineage = torch.load(first / "checkpoints/best.ckpt")["lineage"].encode()
    for run, log in zip((first, second, third), logged, strict=True):
        assert lineage in log
        sent = log + b"".join(p.read_bytes() for p in run.glob("wandb/*/files/*.*"))
        assert not any(name in sent for name in (b"Smithson", b"patient1"))


def test_trials_that_held_out_different_scans_are_scored_on_the_same(
    jaws, tmp_path, capsys, monkeypatch
):
    plan = yaml.safe_load((CONFIGS / "sweeps/mecsegnet_pretraining.yaml").read_text())
    plan["parameters"] = {"data.val_fraction": {"values": [0.2, 0.4]}, "test": {"value": True}}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(plan))
    monkeypatch.setattr("dental_lightning.training.sweeps.sweep._execute", in_this_process)
    words = small("mecsegnet_pretraining.yaml", jaws / "3d-iosseg")
    out = tmp_path / "out"
    assert (
        main(["sweep", str(tmp_path / "mine.yaml"), f"--out={out}", "--pretraining=false", *words])
        == 0
    )
    assert "held out different val scans" in capsys.readouterr().out

    few, more = table(out / "results.csv")
    assert [(row["val/scans"], row["test/scans"]) for row in (few, more)] == [("2", "4")] * 2
    [first], [second] = (list((out / row["run"]).rglob("scans.csv")) for row in (few, more))
    shared = [row for row in table(second) if row["patient"] == table(first)[0]["patient"]]
    assert len(table(second)) == 4
    assert float(more["val/oa_per_scan"]) == pytest.approx(
        sum(float(r["oa"]) for r in shared) / 2, abs=1e-5
    )

    assert main(["compare", str(out), f"--out={tmp_path}"]) == 0
    rows = table(tmp_path / "comparison.csv")
    assert [row["method"] for row in rows] == ["val_fraction = 0.2", "val_fraction = 0.4"]
    assert float(rows[1]["miou"]) == pytest.approx(100 * float(more["test/miou"]), abs=1e-3)
    assert Image.open(tmp_path / "comparison.png").width == 3 * 640


def in_this_process(trial):
    trial.run()
    return Path(os.devnull)


def test_a_key_given_twice_in_a_sweep(tmp_path, capsys):
    (tmp_path / "a.yaml").write_text("parameters:\n  seed: {value: 1}\n  seed: {value: 2}\n")
    assert main(["sweep", str(tmp_path / "a.yaml"), f"--out={tmp_path}"]) == 1
    assert "'seed' is given twice, in lines 2 and 3" in capsys.readouterr().err


def test_self_training_starts_from_its_teacher_and_ends_with_a_test(jaws, tmp_path):
    options = Sweep.read("configs/sweeps/five_patients.yaml").options
    options |= parse_options(small("five_patients.yaml", jaws / "3d-iosseg"))
    options = (
        {"retrain.trainer.max_steps": "1"} | options | {"self_training": "true", "test": "true"}
    )
    trial = Trial(options, tmp_path)
    assert {"val/miou", "test/miou"} <= trial.run().keys()
    config = yaml.safe_load((trial.runs()["val"] / "config.yaml").read_text())
    start = str(trial.folder("retrain1") / "start.safetensors")
    assert (
        config["data"]["init_args"]["teacher"] == config["model"]["init_args"]["weights"] == start
    )
    assert config["trainer"]["max_steps"] == 1
    alone = Trial(options | {"self_training": "false"}, tmp_path)
    assert alone.folder("finetune") == trial.folder("finetune")
    assert alone.folder("retrain1") != trial.folder("retrain1")


def test_a_trials_stages_share_its_core_minutes(jaws, tmp_path):
    point = {"finetune_config": "configs/compact/cmae_finetune.yaml"}
    options = parse_options(small("compact_methods.yaml", jaws / "3d-iosseg", **point)) | point
    Trial(options | {"core_minutes": "50", "retraining": "1"}, tmp_path).run()
    minutes = {
        path.relative_to(tmp_path).parts[0].partition("-")[0]: callback["init_args"]["minutes"]
        for path in tmp_path.rglob("config.yaml")
        for callback in yaml.safe_load(path.read_bytes())["trainer"]["callbacks"]
    }
    assert minutes == {"pretrain": 10, "finetune": 20, "retrain1": 20}
    assert main(["trial", "--finetune_config=configs/few_labels.yaml", "--core_minutes=1h"]) == 1
