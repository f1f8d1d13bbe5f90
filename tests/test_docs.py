import re
import sys
from pathlib import Path

from support import words_of

from dental_lightning.cli.main import main
from dental_lightning.models.model_file import read_model

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_recipes_for_a_third_method_work(jaws, tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/extending.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("mylab").mkdir()
    for path, code in re.findall(r"Save this as `(.+?)`.*?```python\n(.*?)```", page, re.DOTALL):
        Path(path).write_text(code)
    configs = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    for name, config in zip(("mine_finetune", "mine"), configs, strict=True):
        Path(f"{name}.yaml").write_text(config)

    own, steps = "--import=mylab.denoising", "--trainer.max_steps=2"
    assert main(["fit", own, "--config=mine.yaml", f"--data.root={jaws / '3d-iosseg'}", steps]) == 0
    assert main([*words_of(capsys.readouterr().out), steps]) == 0
    best = "runs/mine_finetune/version_0/checkpoints/best.ckpt"
    assert main(["export", own, best, "--out=model"]) == 0
    assert read_model(Path("model")).name == "PointNet"


def test_the_example_of_training_in_python_works(jaws, tmp_path, monkeypatch, capsys):
    [code] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text("utf-8"), re.DOTALL
    )
    monkeypatch.chdir(tmp_path)
    exec(code.replace('"synthetic/3d-iosseg"', repr(str(jaws / "3d-iosseg"))), names := {})
    assert "004_L.ply tensor([" in capsys.readouterr().out
    assert len(names["model"].record.pretrained_on) == 10
    assert names["sample"]["corners"].shape == (1000, 3, 3)


def test_the_docs_name_only_files_that_exist():
    for page in PAGES:
        text = page.read_text("utf-8")
        configs = [
            ROOT / name for name in re.findall(r"\b(?:configs|benchmarks)/[\w/]+\.\w+", text)
        ]
        links = [page.parent / name for name in re.findall(r"\]\(([\w./-]+\.md)", text)]
        assert [path for path in configs + links if not path.exists()] == []
