"""Times prediction against open3d reading a scan and simplifying it to 16,000 faces."""

import cProfile
import pstats
import tempfile

import numpy as np
import open3d
from timing import command, scan_and_folder, seconds

from dental_lightning import Segmenter
from dental_lightning.data.cache import ScanCache
from dental_lightning.datasets.discover import discover
from dental_lightning.mesh.formats import obj, ply, stl
from dental_lightning.mesh.read import read_mesh

FOLDER = 20
STAGES = {
    "reading": ["read_mesh_and_bytes"],
    "welding and surfaces": [
        "weld_keeping",
        "shared_edges",
        "consistently_wound",
        "groups",
    ],
    "pose": ["estimate_pose"],
    "simplifying and neighbours": ["cluster_vertices", "prepare"],
    "the backbone": ["run_all"],
    "finding and numbering teeth": ["find_instances", "decode", "read_shapes"],
    "margins": ["carry_over", "one_region_each"],
}


def prediction(scan, work):
    mesh = read_mesh(scan).mesh
    yardstick = seconds(
        lambda: open3d.io.read_triangle_mesh(str(scan)).simplify_quadric_decimation(16000)
    )
    print(
        f"| {len(mesh.faces):,} faces | Seconds | Against the yardstick | Peak GB |\n"
        + "| --- " * 4
        + "|"
    )

    def row(name, taken, peak=None):
        print(
            f"| {name} | {taken:.2f} | {taken / yardstick:.2f} | {f'{peak:.2f}' if peak else ''} |",
            flush=True,
        )

    row("The yardstick", yardstick)
    segmenter = Segmenter()
    result = segmenter.segment(scan)
    row("Warm `segment(path)`", seconds(lambda: segmenter.segment(scan), 9))
    with cProfile.Profile() as profile:
        segmenter.segment(scan)
    functions = pstats.Stats(profile).get_stats_profile().func_profiles
    for stage, names in STAGES.items():
        row(f"… of which {stage}", sum(functions[name].cumtime for name in names))
    row("`result.save`", seconds(lambda: result.copy().save(tempfile.mkdtemp(dir=work))))
    for kind in (stl, ply, obj):
        path = work / f"copy.{kind.__name__[-3:]}"
        path.write_bytes(kind.encode(mesh))
        row(f"Reading {path.suffix[1:].upper()}", seconds(lambda path=path: read_mesh(path)))
    cold = [command("predict", scan, "--out", work / f"one{number}") for number in range(5)]
    row("Cold `predict`", *np.median(cold, axis=0))

    (work / "folder").mkdir()
    for number in range(FOLDER):
        (work / f"folder/{number}.stl").write_bytes(stl.encode(mesh.transformed(np.eye(3), number)))
    taken, peak = command("predict", work / "folder", "--out", work / "many")
    row(f"`predict` on {FOLDER} scans, each", taken / FOLDER, peak)
    row("`inspect`, each", command("inspect", work / "folder")[0] / FOLDER)
    row(
        "`evaluate`, each",
        command("evaluate", "--data", work / "many", "--out", work / "report")[0] / FOLDER,
    )
    cache = ScanCache(work / "cache", segmenter.model.file.preparation)
    row(
        "Preparing for training, each",
        seconds(lambda: cache.fill(discover(work / "folder")[0].files), 1) / FOLDER,
    )


def main():
    with scan_and_folder(__doc__) as (scan, work):
        prediction(scan, work)


if __name__ == "__main__":
    main()
