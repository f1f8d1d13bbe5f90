import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_light_package_is_the_whole_one_without_the_framework():
    whole, light = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "lite")
    )
    framework = ("torch", "lightning", "jsonargparse", "matplotlib", "onnx>", "onnxscript")
    assert light["dependencies"] == [
        d for d in whole["dependencies"] if not d.startswith(framework)
    ]
    extras = light["optional-dependencies"]
    assert extras == {name: whole["optional-dependencies"][name] for name in extras}
