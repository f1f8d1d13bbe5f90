"""Times every command, and the Python and HTTP interfaces, on small and large scans and folders."""

import shutil

import numpy as np
from timing import command, scan_and_folder, seconds, serving

from dental_lightning import Result, Segmenter
from dental_lightning.mesh.formats import stl
from dental_lightning.mesh.read import read_mesh
from dental_lightning.mesh.remesh import simplify, subdivide

SMALL, LARGE = 10_000, 2_500_000
FOLDERS = (20, 200)


def resized(mesh, faces):
    while len(mesh.faces) < faces:
        mesh = subdivide(mesh)
    return simplify(mesh, faces)


def commands(scans, out):
    """Seconds and peak GB of each command, from a cold start."""
    steps = {
        "`predict`": ["predict", scans, "--out", out],
        "`predict` again": ["predict", scans, "--out", out],
        "`inspect`": ["inspect", scans],
        "`inspect` again": ["inspect", scans],
        "`evaluate`": ["evaluate", "--data", out, "--out", f"{out}-report"],
        "`edit --approve`, of one": ["edit", out / "0", "--approve"],
        "`measure`": ["measure", out],
        "`landmarks`": ["landmarks", out],
        "`crowns`": ["crowns", out],
    }
    return {
        name: "{:.2f} s, {:.2f} GB".format(*command(*words, cache=f"{out}-cache"))
        for name, words in steps.items()
    }


def warm(scan, out, client):
    segmenter = Segmenter()
    result = segmenter.segment(scan)

    def post():
        client.post("/api/segment?name=scan.stl", content=scan.read_bytes()).raise_for_status()

    post()
    times = {
        "Warm `segment(path)`": seconds(lambda: segmenter.segment(scan)),
        "`result.save`": seconds(lambda: result.save(out), 1),
        "`Result.load`": seconds(lambda: Result.load(out)),
        "Warm `POST /api/segment`": seconds(post),
    }
    return {name: f"{taken:.2f} s" for name, taken in times.items()}


def folder_of(mesh, count, work):
    (folder := work / f"{count} of {len(mesh.faces):,} faces").mkdir()
    for number in range(count):
        (folder / f"{number}.stl").write_bytes(stl.encode(mesh.transformed(np.eye(3), number)))
    return folder


def main():
    with scan_and_folder(__doc__) as (scan, work), serving(work / "served") as (_, client):
        mesh, out, columns = read_mesh(scan).mesh, work / "out", {}
        sizes = [resized(mesh, SMALL), mesh, resized(mesh, LARGE)]
        for each, count in [*((each, 1) for each in sizes), *((sizes[0], n) for n in FOLDERS)]:
            scans = folder_of(each, count, work)
            columns[scans.name] = commands(scans, out / "results")
            if count == 1:
                columns[scans.name] |= warm(scans / "0.stl", out / "saved", client)
            shutil.rmtree(out)
    print("| | " + " | ".join(columns) + " |\n" + "| --- " * (1 + len(columns)) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} | " + " | ".join(each.get(name, "") for each in columns.values()) + " |")


if __name__ == "__main__":
    main()
