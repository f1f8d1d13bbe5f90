"""PLY as text and in either byte order, with any polygons and properties."""

import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dental_lightning.errors import BadScan
from dental_lightning.mesh.formats.mesh_file import (
    MeshFile,
    assemble,
    check_face_count,
    parse_numbers,
    text_lines,
    unstrip,
)
from dental_lightning.mesh.formats.ply_rows import Types, read_rows
from dental_lightning.mesh.mesh import Mesh

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2",
    "int": "i4", "uint": "u4", "float": "f4", "double": "f8",
}  # fmt: skip
_BYTE_ORDERS: dict[str, Literal["<", ">"]] = {"binary_little_endian": "<", "binary_big_endian": ">"}
_CORNERS = ("vertex_indices", "vertex_index")


@dataclass
class _Element:
    name: str
    count: int
    types: Types = field(default_factory=dict)


def read(data: bytes) -> MeshFile:
    end = re.search(rb"[\r\n]end_header[ \t]*(\r\n|\n|\r)", data)
    if not end or not text_lines(data[:16]).lstrip().lower().startswith(b"ply"):
        raise BadScan("it is not a PLY file, or is cut off in its header")
    elements, is_text = _parse_header(data[: end.start()])
    body = data[end.end() :]
    if is_text:  # from here on, text is read as a binary file of doubles
        body = parse_numbers(text_lines(body), np.float64).tobytes()

    tables, offset = {}, 0
    for element in elements:
        if element.name == "face":
            check_face_count(element.count)
        try:
            tables[element.name], offset = read_rows(element.types, element.count, body, offset)
        except (ValueError, OverflowError):
            claim = f"{element.count:,} of '{element.name}'"
            raise BadScan(f"it is cut off or damaged: its header claims {claim}") from None

    points, polygons = tables.get("vertex", {}), tables.get("face", {})
    if not all(axis in points and f"{axis} sizes" not in points for axis in "xyz"):
        raise BadScan("its vertices have no x, y and z")
    with np.errstate(invalid="ignore"):
        vertices = np.stack([points.pop(axis) for axis in "xyz"], axis=1, dtype=np.float64)
    indices, sizes = _pop_corners(polygons)
    if strips := tables.get("tristrips"):
        corners, lengths = _pop_corners(strips)
        # Within one list, -1 starts a new strip.
        corners = np.insert(corners.astype(np.int64), np.cumsum(lengths), -1)
        lengths = np.diff(np.flatnonzero(corners == -1), prepend=-1) - 1
        triangles = unstrip(corners[corners != -1], lengths)[0]
        indices, sizes = np.append(indices, triangles), np.append(sizes, [3] * len(triangles))
        polygons = {}  # the strips have no values to go with those of the faces
    return assemble(vertices, indices, sizes.astype(np.int64), polygons, points)


def _pop_corners(table: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    key = next((key for key in _CORNERS if f"{key} sizes" in table), "")
    if table and not key:
        raise BadScan("its faces have no list 'vertex_indices'")
    empty = np.empty(0, np.int64)
    return table.pop(key, empty), table.pop(f"{key} sizes", empty).astype(np.int64)


def _parse_header(header: bytes) -> tuple[list[_Element], bool]:
    elements: list[_Element] = []
    encoding = ""
    for line in header.splitlines():
        try:
            match line.decode("latin-1").split():
                case ["format", encoding, *_]:
                    pass
                case ["element", name, count]:
                    elements.append(_Element(name, abs(int(count))))
                case ["property", "list", *kinds, name] | ["property", *kinds, name]:
                    types = [np.dtype(_TYPES.get(kind, kind)) for kind in kinds]
                    if not 1 <= len(types) <= 2 or any(t.kind not in "iuf" for t in types):
                        raise ValueError
                    elements[-1].types[name] = [
                        np.dtype(float)
                        if encoding == "ascii"
                        else t.newbyteorder(_BYTE_ORDERS[encoding])
                        for t in types
                    ]
        except (ValueError, TypeError, LookupError, SyntaxError):
            raise BadScan(f"its header has a bad line: {line[:60].decode('latin-1')!r}") from None
    return elements, encoding == "ascii"


def encode(
    mesh: Mesh,
    face_data: dict[str, np.ndarray] | None = None,
    vertex_data: dict[str, np.ndarray] | None = None,
    polygon: np.ndarray | None = None,
) -> bytes:
    """Binary PLY, with a byte from each array for each triangle or vertex.

    With `MeshFile.polygon`, fans of triangles are written as the polygons that they were.
    """
    face_data, vertex_data = face_data or {}, vertex_data or {}
    polygon = np.arange(len(mesh.faces)) if polygon is None else polygon
    sizes = np.bincount(polygon) + 2
    size_type = "uchar" if sizes.max() < 256 else "int"
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(mesh.vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {name}" for name in vertex_data),
        f"element face {len(sizes)}",
        f"property list {size_type} int vertex_indices",
        *(f"property uchar {name}" for name in face_data),
        "end_header\n",
    ]
    points = _byte_rows(mesh.vertices.astype("<f4"), *vertex_data.values())
    counts = sizes.astype(f"<{_TYPES[size_type]}")[polygon, None]
    faces = _byte_rows(counts, mesh.faces.astype("<i4"), *face_data.values())
    if len(goes_on := np.flatnonzero(np.diff(polygon) == 0)):
        # A fan's first triangle opens its polygon, each adds a corner, and the last has the data.
        wanted, third = np.ones(faces.shape, bool), counts.itemsize + 8
        wanted[goes_on + 1, :third] = wanted[goes_on, third + 4 :] = False
        faces = faces[wanted]
    return b"".join(["\n".join(header).encode(), points.data, faces.data])


def _byte_rows(*columns: np.ndarray) -> np.ndarray:
    """Tables [N, K] as they are in memory and vectors [N] as single bytes, side by side."""
    return np.column_stack(
        [
            np.ascontiguousarray(c).view(np.uint8) if c.ndim > 1 else c.astype(np.uint8)
            for c in columns
        ]
    )
