"""Numbered teeth, reconstructions, and pictures side by side."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dental_lightning.dentition.colours import COLOURS
from dental_lightning.render.view import View

NO_LABEL = -1
_PALETTE = np.vstack([COLOURS, np.full(3, 150, np.uint8)])  # grey for no label


def png(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def numbered_teeth(view: View, numbers: np.ndarray) -> Image.Image:
    """Each face in the colour of its FDI number, and each visible tooth's number on it."""
    picture = view.paint(_PALETTE.take(numbers, axis=0))
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(view.size // 36)
    rows, columns = (2 * each for each in np.nonzero(view.visible[::2, ::2] >= 0))
    seen = numbers[view.visible[rows, columns]]
    for number in np.setdiff1d(seen, [0, NO_LABEL]):
        place = np.median(columns[seen == number]), np.median(rows[seen == number])
        draw.text(place, str(number), "black", font, "mm", stroke_width=2, stroke_fill="white")
    return picture


def dotted(view: View, points: np.ndarray, errors: np.ndarray) -> Image.Image:
    """Points over the scan in grey, from blue at an error of 0 to red at 1."""
    picture = view.paint(np.array([235, 235, 235]))
    draw = ImageDraw.Draw(picture)
    order = points[:, 2].argsort()
    for (x, y), error in zip(view.project(points[order]), errors[order].clip(0, 1), strict=True):
        draw.rectangle((x - 1, y - 1, x + 1, y + 1), (int(255 * error), 60, int(255 * (1 - error))))
    return picture


def side_by_side(panels: dict[str, Image.Image]) -> Image.Image:
    """Pictures of one size in a row, each under its title."""
    width, height = next(iter(panels.values())).size
    sheet = Image.new("RGB", (width * len(panels), height + 32), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for place, (title, panel) in enumerate(panels.items()):
        sheet.paste(panel, (place * width, 32))
        draw.text(((place + 0.5) * width, 18), title, "black", font, "mm")
    return sheet
