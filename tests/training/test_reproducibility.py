import pytest
import torch
from lightning import Callback
from support import column, fit, fit_words, in_new_process

from dental_lightning.cli.main import main

CONFIGS = ["cmae.yaml", "mecsegnet.yaml", "compact/mecsegnet_finetune.yaml"]


class Kill(Callback):
    def on_train_batch_start(self, trainer, module, batch, place):
        if (trainer.current_epoch, place) == (2, 1):
            raise OSError("killed")


def last(run):
    return torch.load(run / "checkpoints/last.ckpt", weights_only=True)


@pytest.mark.parametrize("config", CONFIGS)
def test_a_killed_run_resumes_to_the_same_weights(jaws, tmp_path, config):
    root, epochs = jaws / "3d-iosseg", "--trainer.max_epochs=4"
    unbroken = fit(config, root, tmp_path / "a", epochs)
    assert main(fit_words(config, root, tmp_path / "b", epochs, "--trainer.callbacks+=Kill")) == 1
    checkpoint = next(tmp_path.glob("b/**/last.ckpt"))
    resumed = fit(
        config, root, tmp_path / "b", epochs, f"--ckpt_path={checkpoint}", "--data.workers=2"
    )

    for key in ("state_dict", "dental_lightning"):
        ours, theirs = last(resumed)[key], last(unbroken)[key]
        assert all(
            torch.equal(v, theirs[k]) if torch.is_tensor(v) else v == theirs[k]
            for k, v in ours.items()
        )
    assert last(resumed)["lr_schedulers"] == last(unbroken)["lr_schedulers"]
    for key in ("train/loss", "val/loss"):
        assert column(resumed, key) == column(unbroken, key)


def test_another_seed_gives_another_run_on_the_same_patients(jaws, tmp_path):
    options = (jaws / "3d-iosseg", tmp_path, "--trainer.max_steps=1")
    first, second = (fit("cmae.yaml", *options, f"--seed_everything={seed}") for seed in (0, 1))
    assert column(first, "train/loss") != column(second, "train/loss")
    assert last(first)["dental_lightning"] == last(second)["dental_lightning"]


@pytest.mark.parametrize("config", CONFIGS)
def test_two_processes_train_and_score_as_one(jaws, tmp_path, config):
    two = ["--trainer.devices=2", "--trainer.strategy=ddp"]
    odd = ["--data.exclude=[004_L]", "--trainer.max_epochs=2", "--trainer.precision=32-true"]
    done = in_new_process(*fit_words(config, jaws / "3d-iosseg", tmp_path, *two, *odd))
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Found 3D-IOSSeg") == 1
    [run] = tmp_path.rglob("version_*")
    assert len(column(run, "val/loss")) == 2

    words = [
        "test",
        f"--config={run / 'config.yaml'}",
        f"--ckpt_path={run / 'checkpoints/best.ckpt'}",
    ]
    assert in_new_process(*words).returncode == 0
    assert main([*words, "--trainer.devices=1", "--trainer.strategy=auto"]) == 0
    first, second = tmp_path.rglob("*_test/version_*")
    for key in ("loss", "oa", "miou", "macc", "miou_per_scan")[: 5 if "finetune" in config else 1]:
        assert column(first, f"test/{key}") == pytest.approx(
            column(second, f"test/{key}"), rel=1e-4
        )
