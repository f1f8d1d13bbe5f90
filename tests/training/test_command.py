import re
import shutil
import subprocess
import sys

import pytest
import torch
import yaml
from support import CONFIGS, column, fit, fit_words, shrunk, words_of

from dental_lightning.cli.main import main
from dental_lightning.training.runs.configs import BEST, LAST
from dental_lightning.training.runs.folder import BestAndLast
from dental_lightning.training.runs.precision import default_precision

TRAINING_CONFIGS = sorted(
    path.relative_to(CONFIGS).as_posix()
    for path in CONFIGS.rglob("*.yaml")
    if "class_path" in yaml.safe_load(path.read_text()).get("model", {})
)
STEPS = "--trainer.max_steps=2"


def printed_command(capsys):
    return words_of(capsys.readouterr().out)


def record(run):
    return torch.load(run / "checkpoints/last.ckpt", weights_only=True)["dental_lightning"]


@pytest.fixture(scope="module")
def pretrained(jaws, tmp_path_factory):
    run = fit("cmae.yaml", jaws / "3d-iosseg", tmp_path_factory.mktemp("runs"), STEPS)
    return run / "checkpoints/best.ckpt"


@pytest.mark.parametrize("config", TRAINING_CONFIGS)
def test_every_config_trains(jaws, tmp_path, config):
    run = fit(config, jaws / "3d-iosseg", tmp_path, STEPS)
    assert len(column(run, "train/loss")) == 2
    assert 0 < column(run, "val/loss")[0] < 100
    assert {path.name for path in (run / "checkpoints").iterdir()} == {"best.ckpt", "last.ckpt"}
    assert yaml.safe_load((run / "config.yaml").read_text())["trainer"]["max_steps"] == 2


@pytest.mark.parametrize(("method", "layout"), [("cmae", "teeth3ds"), ("mecsegnet", "folder")])
def test_the_printed_commands_lead_to_test_figures(jaws, tmp_path, capsys, method, layout):
    first = fit(f"{method}.yaml", jaws / layout, tmp_path, STEPS, "--data.seed=3")
    levels = ["--model.backbone.levels=[800,200,50]"] * (method == "mecsegnet")
    assert main([*printed_command(capsys), *levels, STEPS, "--model.learning_rate=0"]) == 0
    assert main(printed_command(capsys)) == 0

    second, third = (
        next(tmp_path.rglob(f"{method}_finetune{end}/version_0")) for end in ("", "_test")
    )
    assert record(second)["trained_on"] == record(second)["pretrained_on"] != []
    for key in ("oa", "miou", "macc", "miou_per_scan", "iou_11", "iou_46"):
        assert 0 <= column(second, f"val/{key}")[0] <= 1
        assert 0 <= column(third, f"test/{key}")[0] <= 1
    pictures = {path.name for path in (third / "pictures").iterdir()}
    assert (
        {"test_0.png", "test_confusion.png"}
        <= pictures
        <= {f"test_{name}.png" for name in (0, 1, 2, "confusion", "teeth")}
    )
    assert (first / "pictures/val_0.png").is_file() == (method == "cmae")

    # With a learning rate of 0, every weight of the encoder is still the pretrained one.
    before, after = (
        torch.load(run / "checkpoints/best.ckpt")["state_dict"] for run in (first, second)
    )
    weights = [key for key in after if key.startswith("backbone.encoder.") and "weight" in key]
    assert weights
    assert all(torch.equal(after[key], before[key.removeprefix("backbone.")]) for key in weights)


def test_a_second_run_has_its_own_folder_and_says_it_starts_from_scratch(jaws, tmp_path, capsys):
    runs = [fit("cmae_finetune.yaml", jaws / "3d-iosseg", tmp_path, STEPS).name for _ in range(2)]
    assert runs == ["version_0", "version_1"]
    out = capsys.readouterr().out
    assert "from scratch" in out
    assert "Found 3D-IOSSeg" in out


def test_several_roots_and_a_share_of_the_labels(jaws, tmp_path):
    roots = f"[{jaws / '3d-iosseg'}, {jaws / 'teeth3ds'}]"
    assert len(record(fit("cmae.yaml", roots, tmp_path / "a", STEPS))["pretrained_on"]) == 20
    few = fit(
        "cmae_finetune.yaml", jaws / "teeth3ds", tmp_path / "b", STEPS, "--data.label_fraction=0.4"
    )
    assert len(record(few)["trained_on"]) == 4


def test_a_single_scan_is_scored(jaws, tmp_path):
    uppers = f"--data.exclude={[f'00{patient}_L' for patient in range(1, 9)]}"
    run = fit("cmae_finetune.yaml", jaws / "3d-iosseg", tmp_path, STEPS, uppers)
    assert column(run, "val/miou") == pytest.approx(column(run, "val/miou_per_scan"))


def test_severe_scans_are_drawn_more_often(jaws, tmp_path):
    options = [
        "--data.val_fraction=0",
        "--data.batch_size=1",
        "--data.repeats=1",
        "--trainer.max_epochs=1",
    ]
    run = fit(
        "mecsegnet_finetune.yaml", jaws / "3d-iosseg", tmp_path, *options, "--data.severe=[001_L]"
    )
    assert len(column(run, "train/loss")) == 11 + 10


def test_test_scans_that_were_trained_on_are_left_out(jaws, tmp_path, capsys):
    run = fit("cmae_finetune.yaml", jaws / "teeth3ds", tmp_path, STEPS, "--data.val_fraction=0")
    assert (
        main(
            [
                *printed_command(capsys),
                "--data=Teeth3DSDataModule",
                f"--data.root={jaws / 'teeth3ds'}",
            ]
        )
        == 0
    )
    assert "learnt from 2 of the 4 test scans" in capsys.readouterr().out
    tested = run.parent.with_name("cmae_finetune_test") / "version_0"
    assert column(tested, "test/iou_11")
    assert not column(tested, "test/iou_31")  # both lower jaws were seen
    assert column(tested, "test/miou") != column(tested, "test/miou_with_seen")


@pytest.mark.parametrize(
    ("config", "option", "words"),
    [
        ("cmae_finetune.yaml", "--model.backbone.heads=4", "backbone.heads is 2 there and 4 here"),
        ("mecsegnet_finetune.yaml", STEPS, "the config builds a"),
        ("cmae_finetune.yaml", "--model.encoder=nothing.ckpt", "nothing.ckpt: No such file"),
    ],
)
def test_an_encoder_that_does_not_fit(jaws, tmp_path, capsys, pretrained, config, option, words):
    assert (
        main(
            fit_words(config, jaws / "3d-iosseg", tmp_path, f"--model.encoder={pretrained}", option)
        )
        == 1
    )
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--model.mask_ration=0.5", "mask_ration"),
        ("--model.mask_ratio=60%", "mask_ratio"),
        ("--model.mask_ratio=60", "mask_ratio"),
        ("--data.label_fraction=20", "label_fraction"),
        ("--data.split=chalenge", "split"),
        ("--model.backbone.heads=5", "5 attention heads"),
        ("--trainer.devices=0", "devices"),
        ("--config=nowhere.yaml", "nowhere.yaml"),
        ("--ckpt_path=pyproject.toml", "pyproject.toml"),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(jaws, tmp_path, capsys, option, words):
    assert main(fit_words("cmae.yaml", jaws / "3d-iosseg", tmp_path, option)) == 1
    errors = capsys.readouterr().err
    assert words in errors
    assert len(errors.splitlines()) < 12


def test_yaml_as_people_type_it(jaws, tmp_path):
    typed = "\ufeffmodel:\r\n  init_args:\r\n    learning_rate: 3e-4 # naïve\r\n"
    (tmp_path / "mine.yaml").write_bytes(typed.encode())
    run = fit(
        "cmae.yaml", jaws / "3d-iosseg", tmp_path, STEPS, f"--config={tmp_path / 'mine.yaml'}"
    )
    assert (
        yaml.safe_load((run / "config.yaml").read_text())["model"]["init_args"]["learning_rate"]
        == 3e-4
    )


def test_a_config_in_another_encoding(tmp_path, capsys):
    (tmp_path / "mine.yaml").write_text("# naïve", "latin-1")
    assert main(["fit", "--config", str(tmp_path / "mine.yaml")]) == 1
    assert "mine.yaml as UTF-8" in capsys.readouterr().err


def test_missing_data_says_where_to_get_some(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["fit", "--config", "configs/cmae.yaml", *shrunk("cmae.yaml")]) == 1
    errors = capsys.readouterr().err
    assert all(words in errors for words in (str(tmp_path / "data"), "osf.io", "synthesize --out"))
    assert "fit --config configs/cmae.yaml --data.root synthetic" in errors
    assert not list(tmp_path.iterdir())


def test_bad_files_stop_training_by_name(jaws, tmp_path, capsys):
    root = shutil.copytree(jaws / "3d-iosseg", tmp_path / "set")
    for name in ("train/001_L.ply", "train/002_U.ply"):
        (root / name).write_bytes((root / name).read_bytes()[:900])
    assert main(fit_words("cmae.yaml", root, tmp_path / "runs")) == 1
    errors = capsys.readouterr().err
    assert "001_L.ply: it is cut off" in errors
    assert "002_U.ply: it is cut off" in errors
    assert not list(tmp_path.rglob("*.ckpt"))


def test_untrained_weights_are_never_scored(jaws, tmp_path, capsys):
    assert main(["test", *fit_words("cmae_finetune.yaml", jaws / "3d-iosseg", tmp_path)[1:]]) == 1
    assert "--ckpt_path" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("gpu", "native", "precision"),
    [
        ((8, 6), False, "bf16-mixed"),
        ((7, 5), True, "16-mixed"),
        (None, True, "bf16-mixed"),
        (None, False, "32-true"),
    ],
)
def test_precision_follows_the_hardware(monkeypatch, gpu, native, precision):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(gpu))
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: gpu)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert default_precision("auto") == precision


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dental_lightning", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "synthesize" in done.stdout
    assert not any(f" {name}\n" in done.stderr for name in ("torch", "numpy"))


def test_a_key_given_twice(tmp_path, capsys):
    (tmp_path / "a.yaml").write_text("trainer: {max_epochs: 1}\ndata: {}\ntrainer: {devices: 1}\n")
    assert main(["fit", f"--config={tmp_path / 'a.yaml'}"]) == 1
    assert "a.yaml: 'trainer' is given twice, in lines 1 and 3" in capsys.readouterr().err


def test_a_checkpoint_chooses_no_class(jaws, tmp_path, monkeypatch, pretrained):
    (tmp_path / "trap.py").write_text("open(__file__ + '.sprung', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    stored = torch.load(pretrained) | {"hyper_parameters": {"_class_path": "trap.Task"}}
    torch.save(stored, tmp_path / "a.ckpt")
    words = fit_words(
        "cmae.yaml", jaws / "3d-iosseg", tmp_path, f"--ckpt_path={tmp_path / 'a.ckpt'}"
    )
    status = main(["validate", *words[1:]])
    assert (status, (tmp_path / "trap.py.sprung").exists()) == (0, False)


def test_the_best_checkpoint_is_small_and_the_last_rare(jaws, tmp_path, monkeypatch, capsys):
    saved, save = [], BestAndLast._save

    def noting(self, trainer, name):
        saved.append((name, trainer.current_epoch))
        save(self, trainer, name)

    monkeypatch.setattr(BestAndLast, "_save", noting)
    monkeypatch.setattr("dental_lightning.training.runs.folder._SHARE_OF_TIME", 1e-9)
    options = ["--trainer.max_epochs=4", "--trainer.limit_train_batches=1", "--data.val_fraction=0"]
    run = fit("cmae.yaml", jaws / "3d-iosseg", tmp_path, *options)
    assert "No scan validates" in capsys.readouterr().out
    assert saved == [(BEST, 0), (LAST, 0), (BEST, 3), (LAST, 3)]
    assert (run / BEST).stat().st_size < 0.4 * (run / LAST).stat().st_size
    assert (
        main(fit_words("cmae.yaml", jaws / "3d-iosseg", tmp_path, f"--ckpt_path={run / BEST}")) == 1
    )
    assert "resumes from its last.ckpt" in capsys.readouterr().err


def test_fine_tuning_ends_with_the_figures_before_and_after(jaws, tmp_path, capsys):
    def printed(rate):
        options = ["--trainer.max_steps=1", "--data.batch_size=1", f"--model.learning_rate={rate}"]
        run = fit("shipped/adapt.yaml", jaws / "3d-iosseg", tmp_path, *options, "--data.variants=0")
        [(before, after)] = re.findall(r"mIoU +([\d.]+) +([\d.]+)", capsys.readouterr().out)
        assert float(after) == pytest.approx(100 * column(run, "val/miou")[0], abs=0.051)
        return before, after

    still, wrecked = printed(0), printed(1)
    assert still[0] == wrecked[0] != wrecked[1]


def test_the_tasks_are_imported_only_when_used():
    code = "import sys, dental_lightning.training as t; assert 'torch' not in sys.modules; "
    subprocess.run([sys.executable, "-c", code + "[getattr(t, n) for n in t.__all__]"], check=True)
