"""Farthest-point sampling and nearest neighbours, for one cloud [N, 3] on any device."""

from importlib.util import find_spec

import fpsample
import torch
from scipy.spatial import KDTree
from torch import Tensor


def farthest_points(points: Tensor, count: int) -> Tensor:
    """[count]: each next point is the farthest from those before it."""
    if uses_torch_cluster(points):
        import torch_cluster

        # The half point keeps its rounding up from missing the count.
        ratio = (count - 0.5) / len(points)
        return torch_cluster.fps(points.float(), ratio=ratio, random_start=False)
    height = min(7, max(1, len(points).bit_length() - 5))
    chosen = fpsample.bucket_fps_kdline_sampling(points.float().cpu().numpy(), count, height, 0)
    return torch.as_tensor(chosen.astype("int64"), device=points.device)


def nearest_points(points: Tensor, queries: Tensor, count: int) -> Tensor:
    """[Q, count]: the points nearest to each query, nearest first."""
    points, queries = points.float(), queries.float()
    if uses_torch_cluster(points):
        import torch_cluster

        return torch_cluster.knn(points, queries, count)[1].view(-1, count)
    if points.is_cpu:
        found = KDTree(points.numpy(), balanced_tree=False).query(queries.numpy(), count)[1]
        return torch.as_tensor(found).view(-1, count)
    return brute_force_nearest(points, queries, count)


def brute_force_nearest(points: Tensor, queries: Tensor, count: int) -> Tensor:
    with torch.autocast(points.device.type, enabled=False):
        distances = (torch.cdist(chunk, points) for chunk in queries.split(4096))
        return torch.cat([chunk.topk(count, largest=False).indices for chunk in distances])


def uses_torch_cluster(points: Tensor) -> bool:
    return points.is_cuda and find_spec("torch_cluster") is not None
