"""A shaded view of a mesh from +Z, with the front teeth at the top."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from PIL import Image

from dental_lightning.mesh.mesh import Mesh, unit

_LIGHT = unit(np.array([0.3, -0.35, 1.0]))
_AT_ONCE = 30_000  # faces or pixels, few enough to stay in the processor's cache


class View:
    """One mesh, rasterised once and painted in any colours."""

    def __init__(self, mesh: Mesh, size: int = 640) -> None:
        self.mesh, self.size = mesh, size
        across = np.ascontiguousarray(mesh.vertices.T[:2])
        low, high = across.min(axis=1), across.max(axis=1)
        self._middle = (low + high) / 2
        self._zoom = 0.94 * size / max((high - low).max(), 1e-9)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixel coordinates [..., 2] of points [..., 3]."""
        return (points[..., :2] - self._middle) * (-self._zoom, self._zoom) + self.size / 2

    def paint(self, colours: np.ndarray) -> Image.Image:
        """The picture with an RGB colour for each face, or one for all."""
        shade = 0.35 + 0.65 * np.abs(self.mesh.area_normals @ _LIGHT) / self.mesh.areas.clip(1e-30)
        palette = np.full((len(shade) + 1, 3), 255, np.uint8)  # the last is the background's
        np.multiply(colours, shade[:, None], palette[:-1], casting="unsafe")
        return Image.fromarray(palette.take(self.visible, axis=0))

    @cached_property
    def visible(self) -> np.ndarray:
        """[size, size]: the topmost face at each pixel, or -1."""
        points = self.project(self.mesh.vertices).astype(np.float32)
        heights = self.mesh.vertices[:, 2] - self.mesh.vertices[:, 2].min()
        heights = heights * 2**30 / max(heights.max(), 1e-9)
        # Height in the high bits and the face in the low ones make the z-buffer one maximum.
        buffer = np.full(self.size**2, -1, np.int64)
        for start in range(0, len(self.mesh.faces), _AT_ONCE):
            faces = self.mesh.faces[start : start + _AT_ONCE]
            for x, y, face, weights in _covered(points.take(faces, axis=0)):
                height = np.einsum("cp,pc->p", weights, heights.take(faces.take(face, axis=0)))
                depth = height.astype(np.int64) << 32 | start + face
                np.maximum.at(buffer, y * self.size + x, depth)
        return buffer.astype(np.int32).reshape(self.size, self.size)


def _covered(corners: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """The pixels in triangles [F, 3, 2], in lots: x, y, the face, and its corners' weights."""
    a, b, c = corners.transpose(1, 0, 2)
    first = np.ceil(np.minimum(np.minimum(a, b), c)).astype(np.int32)
    spans = np.floor(np.maximum(np.maximum(a, b), c)).astype(np.int32) - first + 1
    boxes = spans[:, 0] * spans[:, 1]
    cuts = np.flatnonzero(np.diff(np.cumsum(boxes) // _AT_ONCE)) + 1
    for lot in np.split(np.arange(len(boxes)), cuts):
        face = np.repeat(lot, sizes := boxes[lot])
        step = np.arange(len(face)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        row, column = np.divmod(step.astype(np.int32), spans[:, 0].take(face))
        x, y = first[:, 0].take(face) + column, first[:, 1].take(face) + row
        near = corners.take(face, axis=0)
        ax, bx, cx = (near[:, i, 0] - x for i in range(3))
        ay, by, cy = (near[:, i, 1] - y for i in range(3))
        weights = np.stack([bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx])
        total = weights.sum(axis=0)
        hit = np.flatnonzero((weights * total >= 0).all(axis=0) & (total != 0))
        yield x[hit], y[hit], face[hit], weights.take(hit, axis=1) / total[hit]
