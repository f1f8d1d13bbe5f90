"""What a mesh file holds, and the checks that every format shares."""

import codecs
from dataclasses import dataclass, field

import numpy as np

from dental_lightning.errors import BadScan
from dental_lightning.mesh.mesh import Mesh

MAX_FACES = 5_000_000
_MAX_COORDINATE = 1e9


@dataclass(frozen=True)
class MeshFile:
    """A file's polygons as triangles, with the arrays stored beside them.

    Attributes:
        polygon: For each triangle, the polygon of the file that it comes from.
        face_data: Arrays with a value for each polygon.
        vertex_data: Arrays with a value for each vertex.
    """

    mesh: Mesh
    polygon: np.ndarray
    face_data: dict[str, np.ndarray] = field(default_factory=dict)
    vertex_data: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def first_triangles(self) -> np.ndarray:
        """The triangle that stands for each polygon."""
        return np.flatnonzero(np.diff(self.polygon, prepend=-1))


def assemble(
    vertices: np.ndarray,
    indices: np.ndarray,
    sizes: np.ndarray,
    face_data: dict[str, np.ndarray] | None = None,
    vertex_data: dict[str, np.ndarray] | None = None,
) -> MeshFile:
    """Check polygons, given as their corners end to end and their sizes, and split them in fans."""
    if not len(sizes):
        raise BadScan(
            "it has no faces: it is a point cloud, or is cut off"
            if len(vertices)
            else "it holds no mesh"
        )
    check_face_count(int(np.maximum(sizes - 2, 1).sum()))
    if not ((indices >= 0) & (indices < len(vertices))).all():
        raise BadScan(f"a face names a vertex out of range: there are {len(vertices):,}")
    if sizes.min() < 3:
        indices, sizes = _padded(indices, sizes)
    if not (np.abs(vertices) < _MAX_COORDINATE).all():
        vertices = _without_strays(vertices, indices.astype(np.int64))

    polygon = np.repeat(np.arange(len(sizes)), sizes - 2)
    if len(polygon) > len(sizes):
        second = np.arange(len(polygon)) + 2 * polygon + 1
        indices = indices[np.stack([(np.cumsum(sizes) - sizes)[polygon], second, second + 1], 1)]
    mesh = Mesh(np.ascontiguousarray(vertices, np.float64), indices.astype(np.int64).reshape(-1, 3))
    return MeshFile(mesh, polygon, face_data or {}, vertex_data or {})


def _padded(indices: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A face of under three corners keeps its place among the labels, as a triangle of no area."""
    if sizes.max() < 3:
        raise BadScan("no face has three corners")
    lacking, ends = np.maximum(3 - sizes, 0), np.cumsum(sizes)
    places = np.repeat(ends, lacking)
    return np.insert(indices, places, indices[places - 1]), sizes + lacking


def _without_strays(vertices: np.ndarray, used: np.ndarray) -> np.ndarray:
    """A vertex that is no number and that no face uses keeps its place, on top of a sound one."""
    sound = (np.abs(vertices) < _MAX_COORDINATE).all(axis=1)
    if not sound[used].all():
        raise BadScan("some coordinates are NaN, infinite or absurdly large")
    return np.where(sound[:, None], vertices, vertices[used[0]])


def unstrip(indices: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The triangles [T, 3] of strips, given as `assemble` takes polygons, and each one's strip."""
    counts = np.maximum(sizes - 2, 0)
    check_face_count(int(counts.sum()) // 2)  # up to half may only join one strip to the next
    strip = np.repeat(np.arange(len(sizes)), counts)
    step = np.arange(len(strip)) - (np.cumsum(counts) - counts)[strip]
    first, odd = (np.cumsum(sizes) - sizes)[strip] + step, step % 2
    a, b, c = indices[first + odd], indices[first + 1 - odd], indices[first + 2]
    real = (a != b) & (b != c) & (c != a)
    return np.stack([a, b, c], axis=1)[real], strip[real]


def check_face_count(faces: int) -> None:
    if faces > MAX_FACES:
        raise BadScan(f"it claims {faces:,} faces, and the limit is {MAX_FACES:,}")


def text_lines(data: bytes) -> bytes:
    """Text in which a line feed stands before every line, and points mark decimals."""
    return b"\n" + data.removeprefix(codecs.BOM_UTF8).translate(bytes.maketrans(b"\r\t,", b"\n ."))


def parse_points(lines: list[bytes]) -> np.ndarray:
    """[N, 3]: the first three numbers of each line."""
    if not lines:
        return np.empty((0, 3))
    try:
        return np.loadtxt(lines, usecols=(0, 1, 2), ndmin=2, encoding="latin-1", comments=None)
    except ValueError as error:
        raise BadScan(f"a vertex is not three numbers: {error}") from None


def parse_numbers(text: bytes, dtype: type[np.number]) -> np.ndarray:
    try:
        return np.fromstring(text, dtype, sep=" ")
    except ValueError:
        raise BadScan("it has other text where numbers belong") from None
