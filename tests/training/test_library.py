"""The tasks and data modules as ordinary Lightning code uses them."""

import copy
import math

import numpy as np
import pytest
import torch
from lightning import Callback, Trainer
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.tuner import Tuner
from support import column, table, tiny
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.data import DataLoader, Subset

from dental_lightning.data.augment import Augmentation
from dental_lightning.dentition.fdi import FDI
from dental_lightning.errors import BadFile
from dental_lightning.nn.archnet import ArchNet
from dental_lightning.nn.cmae.backbone import DentalCMAE
from dental_lightning.nn.mecsegnet.backbone import MECSegNet
from dental_lightning.training import CMAEPretraining, ScanDataModule, Segmentation
from dental_lightning.training.schedule import CoreTime

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def data(jaws):
    return ScanDataModule(jaws / "3d-iosseg", batch_size=2)


@pytest.fixture
def trainer(tmp_path):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False}
    plain = {"logger": False, "enable_checkpointing": False, "accelerator": "cpu"}
    return lambda **options: Trainer(default_root_dir=tmp_path, **quiet | plain | options)


@pytest.fixture
def model():
    return Segmentation(tiny(ArchNet))


def test_a_batch_without_a_trainer(jaws, model):
    data = ScanDataModule(jaws / "3d-iosseg", augmentation=Augmentation(turn=20)).prepare_for(model)
    data.setup("fit")
    assert next(iter(data.train_dataloader()))["corners"].shape == (4, 800, 3, 3)
    train, val = data.dataset("train"), data.dataset("val")
    assert not np.array_equal(train[0]["corners"], train[0]["corners"])
    assert np.array_equal(val[-1]["corners"], val[1]["corners"])
    assert len(list(val)) == 2


def test_a_batch_without_a_model_is_for_the_shipped_one(data):
    data.setup("validate")
    assert next(iter(data.val_dataloader()))["labels"].shape == (1, ArchNet().preparation.faces)


def test_predict_gives_what_test_scores(data, model, trainer):
    runner = trainer(max_steps=2)
    runner.fit(model, data)
    [figures], answers = runner.test(model, data), runner.predict(model, data)
    assert [a["paths"][0].stem for a in answers] == ["004_L", "004_U", "008_L", "008_U"]
    truth = np.concatenate([sample["truth"] for sample in data.dataset("test")])
    classes = torch.cat([answer["classes"][0] for answer in answers])
    assert truth[range(len(truth)), classes].sum() / truth.sum() == pytest.approx(
        figures["test/oa"]
    )
    first = answers[0]
    assert any(
        (numbers[first["classes"]] == first["numbers"].numpy()).all() for numbers in FDI.values()
    )


def test_load_from_checkpoint(data, trainer, tmp_path):
    task = CMAEPretraining(tiny(DentalCMAE), 0.5, decoder_depth=1, learning_rate=0.01)
    runner = trainer(max_steps=1)
    runner.fit(task, data)
    runner.save_checkpoint(tmp_path / "a.ckpt")
    loaded = CMAEPretraining.load_from_checkpoint(tmp_path / "a.ckpt", consistency_weight=3.0)
    torch.testing.assert_close(loaded.state_dict(), task.state_dict())
    assert (loaded.learning_rate, loaded.consistency_weight) == (0.01, 3.0)
    assert (loaded.views, loaded.record) == (task.views, task.record)
    assert len(runner.predict(loaded, data)) == 4
    with pytest.raises(BadFile, match="of CMAEPretraining"):
        Segmentation.load_from_checkpoint(tmp_path / "a.ckpt")


def test_load_from_a_checkpoint_of_format_1(request):
    model = Segmentation.load_from_checkpoint(
        request.config.rootpath / "tests/stored/format-1.ckpt"
    )
    assert len(model.record.trained_on) == 10


def test_overfit_batches(data, trainer, tmp_path):
    model, logger = Segmentation(tiny(ArchNet), learning_rate=0.01), CSVLogger(tmp_path, "", "")
    trainer(overfit_batches=1, max_epochs=8, logger=logger, log_every_n_steps=1).fit(model, data)
    losses = column(tmp_path, "train/loss")
    assert len(losses) == 8
    assert losses[-1] < 0.9 * losses[0]


def test_plain_loaders_score_as_the_data_module_and_keep_the_record(data, model, trainer):
    data.prepare_for(model)
    train, test = Subset(data.dataset("train"), [0, 1, 2]), data.dataset("test")
    trainer(max_epochs=1).fit(model, DataLoader(train, 2, shuffle=True), DataLoader(test, 3))
    assert len(model.record.trained_on) == 3
    [ours] = trainer().test(model, data)
    bare = [{k: v for k, v in sample.items() if k != "scan"} for sample in test]
    for samples in (test, bare):
        [theirs] = trainer().test(model, DataLoader(samples, 3))
        for key in ("test/miou", "test/miou_per_scan", "test/cross_entropy", "test/iou_31"):
            assert theirs[key] == pytest.approx(ours[key], rel=1e-3)


def test_every_test_writes_a_row_a_scan(data, model, trainer, tmp_path):
    [figures] = trainer(logger=CSVLogger(tmp_path, "", "")).test(model, data)
    rows = table(tmp_path / "scans.csv")
    assert [(row["patient"], row["jaw"]) for row in rows[:2]] == [
        ("004", "lower"),
        ("004", "upper"),
    ]
    assert np.mean([float(row["oa"]) for row in rows]) == pytest.approx(
        figures["test/oa_per_scan"], abs=1e-5
    )


def test_a_backbone_takes_its_seen_scans_along(data, trainer):
    backbone = tiny(DentalCMAE)
    before = Segmentation(backbone)
    trainer(max_steps=1).fit(CMAEPretraining(backbone, decoder_depth=1), data)
    for model in (before, Segmentation(backbone), Segmentation(copy.deepcopy(backbone))):
        assert len(model.record.pretrained_on) == 10
    assert not Segmentation(tiny(DentalCMAE)).record.seen


def changed(model, data, trainer):
    before = copy.deepcopy(model.backbone.state_dict())
    trainer(max_epochs=2, limit_train_batches=1).fit(model, data)
    return {k for k, v in model.backbone.state_dict().items() if not torch.equal(v, before[k])}


def test_a_frozen_encoder_keeps_its_weights_and_statistics(data, trainer):
    keys = changed(Segmentation(tiny(MECSegNet), freeze_encoder=True), data, trainer)
    assert "predict.weight" in keys
    assert not any(key.startswith("encoder.") for key in keys)


def test_the_encoder_has_a_learning_rate_of_its_own(data, trainer):
    model = Segmentation(tiny(MECSegNet), learning_rate=0.0, encoder_learning_rate=0.01)
    weights = changed(model, data, trainer) & dict(model.backbone.named_parameters()).keys()
    assert weights
    assert all(key.startswith("encoder.") for key in weights)


def test_the_plateau_counts_validations_only(data, trainer):
    model = Segmentation(tiny(ArchNet), schedule="plateau")
    runner = trainer(max_epochs=7, check_val_every_n_epoch=3, limit_train_batches=1)
    runner.fit(model, data)
    assert runner.lr_scheduler_configs[0].scheduler.last_epoch == 2


@pytest.mark.parametrize("schedule", ["cosine", "plateau"])
def test_lr_find_tries_rising_rates(data, trainer, schedule):
    model = Segmentation(tiny(ArchNet), schedule=schedule)
    found = Tuner(trainer(max_epochs=2)).lr_find(
        model, datamodule=data, num_training=4, update_attr=False
    )
    assert (np.diff(found.results["lr"]) > 0).all()
    assert len(found.results["lr"]) == 4


def test_the_logged_rate_is_a_cosine(data, trainer, tmp_path):
    model = Segmentation(tiny(ArchNet), learning_rate=1e-3)
    trainer(max_steps=4, logger=CSVLogger(tmp_path, "", ""), log_every_n_steps=1).fit(model, data)
    expected = [1e-3 * (1 + math.cos(math.pi * step / 4)) / 2 for step in range(4)]
    assert column(tmp_path, "train/learning_rate") == pytest.approx(expected)


def test_the_cosine_follows_a_time_limit(data, trainer, monkeypatch):
    model, runner = Segmentation(tiny(ArchNet), learning_rate=1.0), trainer(max_time="00:00:00:04")
    # Each step takes a second.
    monkeypatch.setattr(
        "lightning.pytorch.callbacks.Timer.time_elapsed", lambda *_: runner.global_step
    )
    runner.fit(model, data)
    assert runner.global_step == 4
    assert runner.optimizers[0].param_groups[0]["lr"] == pytest.approx(0)


def test_core_time_counts_only_computing_and_outlasts_a_resume(data, trainer, monkeypatch):
    clock = CoreTime(minutes=5)
    clock.load_state_dict({"used": 120.0})
    model, runner = Segmentation(tiny(ArchNet), learning_rate=1.0), trainer(callbacks=[clock])
    # Each step takes a minute of the processor, and next to none by the clock on the wall.
    monkeypatch.setattr("time.process_time", lambda: 1000 + 60 * runner.global_step)
    runner.fit(model, data)
    assert (runner.global_step, clock.state_dict()) == (3, {"used": 300})
    assert runner.optimizers[0].param_groups[0]["lr"] == pytest.approx(0)


class Waits(TorchDispatchMode, Callback):
    """Notes the steps in which a number is read back, on which a GPU would be waited for."""

    def __init__(self):
        super().__init__()
        self.steps, self.step = set(), None

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function.__name__.startswith(("_local_scalar_dense", "nonzero", "unique")):
            self.steps.add(self.step)
        return function(*args, **kwargs or {})

    def on_train_batch_start(self, trainer, *_):
        self.step = trainer.global_step

    def on_before_optimizer_step(self, *_):  # the optimiser counts its steps on the CPU
        self.step = None

    def on_validation_batch_start(self, *_):
        self.step = "val"

    def on_validation_batch_end(self, *_):
        self.step = None


def test_only_a_logged_step_reads_a_number_back(data, model, trainer):
    with Waits() as waits:
        trainer(max_epochs=1, log_every_n_steps=4, callbacks=[waits]).fit(model, data)
    assert waits.steps - {None} == {3}
