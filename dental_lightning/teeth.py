"""FDI numbers, network classes and colours.

Class 0 is gum. Classes 1-16 run along the arch from +X to -X: 18 to 28 in the upper jaw,
38 to 48 in the lower one.
"""

import colorsys
from typing import Literal

import numpy as np

from dental_lightning.errors import BadScan

Jaw = Literal["upper", "lower"]
JAWS: tuple[Jaw, Jaw] = ("upper", "lower")
CLASSES = 17

FDI: dict[Jaw, np.ndarray] = {
    "upper": np.array([0, *range(18, 10, -1), *range(21, 29)]),
    "lower": np.array([0, *range(38, 30, -1), *range(41, 49)]),
}
NUMBERS = np.union1d(FDI["upper"], FDI["lower"])
"""Every label, rising from 0."""
MIRRORED = np.array([0, *range(16, 0, -1)])
"""The class that each class becomes in a mirror."""

_CLASS_OF_FDI = np.zeros(49, np.int64)
COLOURS = np.full((49, 3), (226, 200, 196), np.uint8)
"""RGB by FDI number."""

for _offset, _numbers in enumerate(FDI.values()):
    _CLASS_OF_FDI[_numbers] = range(CLASSES)
    for _place, _number in enumerate(_numbers[1:]):
        # Steps of 7/16 round the hue circle keep neighbours far apart.
        _rgb = colorsys.hsv_to_rgb((7 * _place + _offset / 2) / 16 % 1, 0.72, 1 - _place % 2 / 6)
        COLOURS[_number] = np.round(255 * np.array(_rgb))


def to_classes(numbers: np.ndarray) -> np.ndarray:
    """The class of each FDI number."""
    return _CLASS_OF_FDI[numbers]


def jaw_of(numbers: np.ndarray) -> Jaw:
    """The jaw that FDI labels belong to."""
    jaws = [jaw for jaw in JAWS if np.isin(FDI[jaw][1:], numbers).any()]
    if len(jaws) != 1:
        raise BadScan(
            "the labels mix upper and lower teeth" if jaws else "the labels hold no tooth"
        )
    return jaws[0]
