import codecs
import struct

import numpy as np
import pytest
import trimesh
from support import sheet, write_vtp

from dental_lightning.errors import BadFile
from dental_lightning.mesh.formats import obj, ply, stl
from dental_lightning.mesh.read import read_mesh

POINTS = [[0, 0, 0], [1.5, 0, 0], [1.5, 1, 0], [0, 1, 0.25], [2, 2, 2]]
OBJ = b"v 0 0 0\nv 1.5 0 0\nv 1.5 1 0\nv 0 1 0.25\nv 2 2 2\nf 1 2 3 4\nf 5 3 2\n"
PLY_HEAD = (
    "ply\nformat {} 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 2\nproperty list uchar int vertex_indices\nproperty uchar red\nend_header\n"
)
PLY = (
    PLY_HEAD.format("ascii") + "0 0 0\n1.5 0 0\n1.5 1 0\n0 1 0.25\n2 2 2\n4 0 1 2 3 7\n3 4 2 1 9\n"
).encode()


def binary_ply(order):
    head = PLY_HEAD.format({"<": "binary_little_endian", ">": "binary_big_endian"}[order])
    values = [*np.ravel(POINTS), 4, 0, 1, 2, 3, 7, 3, 4, 2, 1, 9]
    return head.encode() + struct.pack(f"{order}15fB4iBB3iB", *values)


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    return read_mesh(tmp_path / name)


SAME_MESH = {
    "plain.obj": OBJ,
    "BOM.OBJ": codecs.BOM_UTF8 + OBJ,
    "crlf.obj": OBJ.replace(b"\n", b"\r\n"),
    "cr.obj": OBJ.replace(b"\n", b"\r"),
    "tabs and spaces.obj": OBJ.replace(b" ", b" \t").replace(b"\n", b" \n  "),
    "no final newline.obj": OBJ.strip(),
    "decimal commas.obj": OBJ.replace(b".", b","),
    "上颌 comment.obj": "# 上颌 \\\n".encode("gbk") + OBJ.replace(b"3 2\n", b"3 2 # last\n"),
    "continued.obj": OBJ.replace(b"f 1 2 ", b"f 1 2 \\\r\n"),
    "colours.obj": OBJ.replace(b"v 0 0 0", b"v 0 0 0 0.5 0.5 0.5"),
    "materials.obj": b"mtllib a.mtl\nvn 0 0 1\nvt 0 0\n"
    + OBJ.replace(b"f 5 3 2", b"usemtl gum\ng b\nf 5/1/1 3//1 2/1"),
    "relative.obj": OBJ.replace(b"v 2 2 2\nf 1 2 3 4\nf 5", b"f -4 -3 -2 -1\nv 2 2 2\nf -1"),
    "text.ply": PLY,
    "windows.ply": codecs.BOM_UTF8 + PLY.replace(b"\n", b"\r\n"),
    "comment.ply": PLY.replace(b"element vertex", b"comment caf\xe9 end_header\nelement vertex"),
    "little.ply": binary_ply("<"),
    "big.ply": binary_ply(">"),
}


@pytest.mark.parametrize("name", SAME_MESH)
def test_files_as_people_save_them_give_one_mesh(tmp_path, name):
    content = read(tmp_path, name, SAME_MESH[name])
    assert content.mesh.vertices.tolist() == POINTS
    assert content.mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3], [4, 2, 1]]
    assert content.polygon.tolist() == [0, 0, 1]
    if name.endswith("ply"):
        assert content.face_data["red"].tolist() == [7, 9]


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "obj", "ply"])
def test_reads_what_trimesh_writes(tmp_path, kind):
    ball = trimesh.creation.icosphere(2)
    data = ball.export(file_type=kind)
    mesh = read(tmp_path, f"a.{kind[:3]}", data.encode() if isinstance(data, str) else data).mesh
    np.testing.assert_allclose(mesh.corners, ball.triangles, atol=1e-6)
    assert len(mesh.vertices) == len(ball.vertices)


@pytest.mark.parametrize("module", [stl, obj, ply])
def test_trimesh_reads_what_we_write(tmp_path, small_jaw, module):
    path = tmp_path / f"a.{module.__name__[-3:]}"
    path.write_bytes(module.encode(small_jaw.mesh))
    loaded = trimesh.load(path, process=False)
    np.testing.assert_allclose(loaded.triangles, small_jaw.mesh.corners, atol=1e-5)


def test_polygons_are_written_as_they_were_read(tmp_path):
    content = read(tmp_path, "a.obj", OBJ)
    written = ply.encode(content.mesh, {"red": np.array([7, 7, 9])}, polygon=content.polygon)
    assert written == binary_ply("<")


def test_binary_stl_may_start_with_solid(tmp_path):
    content = b"solid facet normal".ljust(80) + stl.encode(sheet(2, 2))[80:]
    assert len(read(tmp_path, "a.stl", content).mesh.faces) == 8


def test_vtp_keeps_its_arrays(tmp_path):
    mesh = sheet(2, 1)
    write_vtp(tmp_path / "a.vtp", mesh, {"Label": [1, 2, 3, 4]}, {"Id": range(6)})
    content = read_mesh(tmp_path / "a.vtp")
    assert content.mesh.faces.tolist() == mesh.faces.tolist()
    assert content.face_data["Label"].tolist() == [1, 2, 3, 4]
    assert content.vertex_data["Id"].tolist() == list(range(6))


STL = stl.encode(sheet(3, 3))
TEXT_STL = trimesh.creation.box().export(file_type="stl_ascii").encode()
BAD = [
    ("a.stl", b"", "empty"),
    ("a.stl", STL[:-30], "cut off"),
    ("a.stl", TEXT_STL[:500], "cut off"),
    ("a.stl", b"Dear colleague,\n" * 20, "not an STL"),
    ("a.stl", STL[:80] + struct.pack("<I", 4_000_000_000) + STL[84:], "limit"),
    ("a.obj", OBJ[: OBJ.index(b"f")], "point cloud"),
    ("a.obj", OBJ.replace(b"1.5", b"nan"), "NaN"),
    ("a.obj", OBJ.replace(b"f 5", b"f 6"), "out of range"),
    ("a.obj", OBJ.replace(b"f 5", b"f 0"), "counts from 1"),
    ("a.obj", OBJ[:-3], "fewer than three"),
    ("a.obj", obj.encode(sheet(9, 9))[:-900].rpartition(b"\n")[0], "cut off"),
    ("a.obj", b"<html></html>", "no mesh"),
    ("a.ply", PLY[:-6], "cut off"),
    ("a.ply", binary_ply("<")[:-3], "cut off"),
    ("a.ply", PLY.replace(b"face 2", b"face 9000000000"), "limit"),
    ("a.ply", PLY.replace(b"vertex 5", b"vertex 9000000000"), "cut off"),
    ("a.ply", PLY.replace(b"vertex_indices", b"corners"), "no list"),
    ("a.vtp", b"<VTKFile", "not a VTP"),
    ("a.vtp", b'<VTKFile><PolyData><Piece NumberOfPolys="2000000000">', "limit"),
    ("a.txt", OBJ, "not an STL, OBJ"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD, ids=lambda v: str(v)[:12])
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(BadFile) as caught:
        read(tmp_path, name, content)
    assert caught.value.path.name == name
    assert cause in caught.value.cause


@pytest.mark.parametrize(
    ("suffix", "good"),
    [("stl", STL), ("stl", TEXT_STL), ("obj", OBJ), ("ply", PLY), ("ply", binary_ply(">"))],
    ids=range(5),
)
def test_damaged_files_give_a_sound_mesh_or_our_error(tmp_path, rng, suffix, good):
    for _ in range(400):
        damaged = bytearray(good[: rng.integers(1, 3 * len(good))])
        for place in rng.integers(len(damaged), size=rng.integers(4)):
            damaged[place] = rng.choice([rng.integers(256), rng.choice(list(b"0123456789 -\n"))])
        try:
            mesh = read(tmp_path, f"a.{suffix}", damaged).mesh
        except BadFile:
            continue
        assert np.isfinite(mesh.corners).all()
