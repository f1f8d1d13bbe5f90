"""From the network's faces to the scan's own, with margins that settle in the creases."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from dental_lightning.mesh.mesh import Mesh, length, unit
from dental_lightning.mesh.regions import pairs_among, regions
from dental_lightning.mesh.transfer import nearest
from dental_lightning.mesh.unique import grid_cells
from dental_lightning.predict.faces import FacePrediction

_DENSE = 4  # fine faces to a coarse one
_CELL = 0.4  # mm
_SMOOTHING = 0.7  # mm
_CREASE = 0.2  # a concave curvature, per mm, that labels spread across less easily
_ROUNDS = 24
_TEETH_APART = 3  # places along the arch, at which two teeth no longer touch
_ISLAND = 4.0  # mm²; gum this small, among teeth, is a slip
_SEAM = 2.5  # mm across which two open edges of one tooth belong together


def carry_over(
    predicted: FacePrediction, shares: np.ndarray, mesh: Mesh, pairs: np.ndarray
) -> np.ndarray:
    """For each face of `mesh`, a column of `shares`, which are given on the predicted faces."""
    coarse = shares.argmax(axis=1)
    source = _sources(predicted.mesh.centres, mesh.centres)
    labels = coarse[source]
    band = (coarse[predicted.neighbours[:, :8]] != coarse[:, None]).any(axis=1)[source]
    if band.any():
        centres = mesh.centres.compress(band, axis=0)
        normals = unit(mesh.area_normals.compress(band, axis=0))
        start = _interpolate(
            predicted, shares, predicted.neighbours[source[band], :6], centres, normals
        )
        labels[band] = _settle(start, centres, normals, pairs_among(pairs, band))
    return labels


def _sources(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """The coarse point nearest to each fine one or, on a dense scan, to one in its cell."""
    if len(fine) < _DENSE * len(coarse):
        return nearest(coarse, fine)
    first, cell = grid_cells(fine, _CELL)
    return nearest(coarse, fine[first])[cell]


def _interpolate(
    predicted: FacePrediction,
    shares: np.ndarray,
    around: np.ndarray,
    centres: np.ndarray,
    normals: np.ndarray,
) -> np.ndarray:
    """A mean of the coarse faces `around` each fine one, which favours those that face its way."""
    apart = length(predicted.mesh.centres.take(around, axis=0) - centres[:, None])
    facing = np.einsum("fki,fi->fk", predicted.mesh.normals.take(around, axis=0), normals)
    weights = (np.exp(4 * facing) / (apart**2 + 0.01)).astype(np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(around) + 1) * around.shape[1]
    return (
        sparse.csr_array((weights.ravel(), around.ravel(), starts), (len(around), len(shares)))
        @ shares
    )


def _settle(
    start: np.ndarray, centres: np.ndarray, normals: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """A class for each face, once `start` has diffused: hardly at all across a crease."""
    first, second = pairs
    step, turn = (each.take(second, 0) - each.take(first, 0) for each in (centres, normals))
    squared = np.einsum("ei,ei->e", step, step) + 1e-6
    concavity = np.maximum(-np.einsum("ei,ei->e", turn, step), 0) / squared
    weights = np.exp(-concavity / _CREASE) * np.minimum(_SMOOTHING**2 / squared, 30)
    links = sparse.csr_array((weights.astype(np.float32), pairs), (len(start), len(start)))
    links = links + links.T
    held = 1 / (1 + links.sum(axis=1))
    links = (sparse.diags_array(held) @ links).tocsr()
    # Teeth that do not touch can diffuse in one column, which takes a quarter of the time.
    group = np.append(0, 1 + np.arange(start.shape[1] - 1) % _TEETH_APART)
    shares = start @ np.eye(1 + _TEETH_APART, dtype=np.float32)[group]
    anchor = shares * held[:, None]
    for _ in range(_ROUNDS):
        shares = links @ shares
        shares += anchor
    return (start * (group == shares.argmax(axis=1)[:, None])).argmax(axis=1)


def one_region_each(labels: np.ndarray, mesh: Mesh, pairs: np.ndarray) -> np.ndarray:
    """Keep each tooth's largest region, which may span a seam.

    Its other regions, and specks of gum, join what borders them most.
    """
    alike = labels[pairs[0]] == labels[pairs[1]]
    links = [pairs.compress(alike, axis=1), _across_seams(labels, mesh, pairs)]
    region = regions(np.concatenate(links, axis=1), len(labels))
    areas = np.bincount(region, mesh.areas)
    label_of = np.zeros(len(areas), np.int64)
    label_of[region] = labels
    largest = np.zeros(labels.max() + 1, np.int64)
    rising = np.argsort(areas)
    largest[label_of[rising]] = rising
    settled = (largest[label_of] == np.arange(len(areas))) | ((label_of == 0) & (areas > _ISLAND))

    borders = region[pairs.compress(~alike, axis=1)]
    stray, beside = np.concatenate([borders, borders[::-1]], axis=1)
    while (open_ := ~settled[stray] & settled[beside]).any():
        joining, place = np.unique(stray[open_], return_inverse=True)
        votes = np.zeros((len(joining), len(largest)))
        np.add.at(votes, (place, label_of[beside[open_]]), 1)
        label_of[joining], settled[joining] = votes.argmax(axis=1), True
    return np.where(settled, label_of, 0)[region]


def _across_seams(labels: np.ndarray, mesh: Mesh, pairs: np.ndarray) -> np.ndarray:
    """[2, E]: links between faces of one tooth that lie at open edges near each other."""
    rim = np.flatnonzero((np.bincount(pairs.ravel(), minlength=len(labels)) < 3) & (labels > 0))
    # One face stands for all in its cell, or a dense scan would have millions of links.
    places = np.column_stack([mesh.centres[rim], 2 * _SEAM * labels[rim]])
    first, cell = grid_cells(places, _CELL)
    near = KDTree(places[first]).query_pairs(_SEAM, output_type="ndarray").T
    return np.concatenate([rim[first[near]], [rim, rim[first[cell]]]], axis=1)
