"""What several test files share."""

import csv
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml
from torch.utils.data import default_collate

from dental_lightning.cli.main import main
from dental_lightning.data.prepare import prepare_labels, prepare_truth
from dental_lightning.mesh.mesh import Mesh
from dental_lightning.nn.archnet import ArchNet
from dental_lightning.nn.baselines.dgcnn import DGCNN
from dental_lightning.nn.baselines.meshsegnet import MeshSegNet
from dental_lightning.nn.baselines.pointmae import PointMAE
from dental_lightning.nn.baselines.pointnet2 import PointNet2
from dental_lightning.nn.baselines.tsgcnet import TSGCNet
from dental_lightning.nn.cmae.backbone import DentalCMAE
from dental_lightning.nn.mecsegnet.backbone import MECSegNet
from dental_lightning.preparation.sample import prepare

CONFIGS = Path(__file__).parent.parent / "configs"
TINY = {
    "DentalCMAE": {
        "width": 24, "depth": 2, "heads": 2, "faces": 800, "patches": 48, "patch_faces": 16,
        "context_depth": 1, "face_width": 24, "face_depth": 1, "uniform_patches": True,
    },
    "MECSegNet": {
        "levels": [800, 200, 50], "widths": [16, 24, 24], "neighbours": 6, "attention_depth": 1,
        "head_width": 24,
    },
    "ArchNet": {
        "levels": [800, 200, 50, 25], "widths": [24, 24, 24, 24], "depths": [1, 1, 1, 1],
        "neighbours": 6, "heads": 2,
    },
    "PointNet2": {
        "levels": [800, 200, 50], "width": 12, "radii": [4.0, 10.0], "neighbours": 6,
        "dropout": 0.0,
    },
    "DGCNN": {"faces": 300, "width": 12, "neighbours": 6, "dropout": 0.0},
    "MeshSegNet": {"faces": 300, "width": 8, "dropout": 0.0},
    "TSGCNet": {"faces": 300, "width": 8, "neighbours": 4},
    "PointMAE": {
        "width": 24, "depth": 2, "heads": 2, "faces": 800, "patches": 48, "patch_faces": 16,
        "face_width": 16, "dropout": 0.0,
    },
    "ToothNet": {"points": 16, "width": 16, "levels": [800, 200, 50, 25], "neighbours": 6},
    "PoseNet": {"points": 64, "width": 16, "levels": [800, 200, 50, 25], "neighbours": 6},
    "FrameNet": {"points": 16, "width": 16, "levels": [800, 200, 50, 25], "neighbours": 6},
}  # fmt: skip
BACKBONES = [DentalCMAE, MECSegNet, ArchNet, PointNet2, DGCNN, MeshSegNet, TSGCNet, PointMAE]


def tiny(backbone, **changes):
    return backbone(**TINY[backbone.__name__] | changes)


def sample_of(scan, preparation):
    mesh, sample = prepare(scan.mesh, preparation)
    for labelling in (prepare_labels, prepare_truth):
        sample |= labelling(mesh, scan.mesh, scan.labels)
    return sample | {"scan": np.array(0)}


def batch_of(scans, task_or_backbone):
    samples = [sample_of(scan, task_or_backbone.preparation) for scan in scans]
    for view in getattr(task_or_backbone, "views", []):
        samples = [view(sample, np.random.default_rng(n)) for n, sample in enumerate(samples)]
    return default_collate(samples)


def shrunk(config):
    """The overrides that make a config's network and run tiny."""
    content = yaml.safe_load((CONFIGS / config).read_text())
    model = content["model"]
    name = model["init_args"]["backbone"]["class_path"].rpartition(".")[2]
    sizes = {} if "weights" in model["init_args"] else TINY[name]
    words = [f"--model.backbone.{key}={value}" for key, value in sizes.items()]
    words += {
        "CMAEPretraining": ["--model.decoder_depth=1"],
        "PointMAEPretraining": ["--model.decoder_depth=1"],
        "MECSegNetPretraining": ["--model.crop_faces=400"],
    }.get(model["class_path"].rpartition(".")[2], [])
    if "variants" in content["data"]["init_args"]:
        words.append("--data.variants=1")
    return [*words, "--trainer.accelerator=cpu", "--trainer.enable_progress_bar=false"]


def fit_words(config, root, out, *more):
    where = [f"--data.root={root}", f"--trainer.default_root_dir={out}"]
    return ["fit", "--config", str(CONFIGS / config), *shrunk(config), *where, *more]


def fit(config, root, out, *more):
    """Run `fit`, and return the run's folder."""
    assert main(fit_words(config, root, out, *more)) == 0
    return max(Path(out).rglob("version_*"))


def in_new_process(*words, **options):
    command = [sys.executable, "-m", "dental_lightning", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def words_of(printed):
    """The arguments of the command that ends a run's output."""
    return shlex.split(printed.strip().rpartition("\n")[2].replace("\\", "/"))[1:]


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def column(run, key):
    return [float(row[key]) for row in table(run / "metrics.csv") if row.get(key)]


def sheet(columns, rows, step=1.0):
    """A flat mesh of columns x rows squares, facing +Z."""
    x, y = np.meshgrid(np.arange(columns + 1), np.arange(rows + 1), indexing="ij")
    index = np.arange(x.size).reshape(x.shape)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Mesh(step * np.stack([x, y, 0 * x], axis=-1).reshape(-1, 3), faces)


def write_vtp(path, mesh, cells=None, points=None):
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonCore import vtkPoints
    from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

    surface, places, polygons = vtkPolyData(), vtkPoints(), vtkCellArray()
    places.SetData(numpy_to_vtk(mesh.vertices, True))
    for face in mesh.faces.tolist():
        polygons.InsertNextCell(3, face)
    surface.SetPoints(places)
    surface.SetPolys(polygons)
    for target, arrays in ((surface.GetCellData(), cells), (surface.GetPointData(), points)):
        for name, values in (arrays or {}).items():
            array = numpy_to_vtk(np.asarray(values, np.float32), True)
            array.SetName(name)
            target.AddArray(array)
    writer = vtkXMLPolyDataWriter()
    writer.SetFileName(str(path))
    writer.SetInputData(surface)
    writer.Write()
