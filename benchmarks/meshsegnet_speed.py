"""Times a whole warm `segment(path)` against the network alone of our MeshSegNet baseline."""

import torch
from timing import scan_and_folder, seconds

from dental_lightning import Segmenter
from dental_lightning.mesh.read import read_mesh
from dental_lightning.mesh.weld import weld
from dental_lightning.nn.baselines.meshsegnet import GraphConstrained, MeshSegNet
from dental_lightning.preparation.sample import prepare


class PoolingFirst(GraphConstrained):
    """The same result in the paper's order, which takes its 119.86 GMac."""

    def forward(self, features, graphs):
        pooled = [features, *(graph @ features for graph in graphs)]
        parts = [branch(each) for branch, each in zip(self.branches, pooled, strict=True)]
        return self.fuse(torch.cat(parts, dim=-1))


def report(scan):
    segmenter, mesh = Segmenter(), weld(read_mesh(scan).mesh)
    ours = seconds(lambda: segmenter.segment(scan), 9)
    print(f"\n| {len(mesh.faces):,} faces | Seconds | Against ours |\n" + "| --- " * 3 + "|")
    print(f"| Warm `segment(path)` | {ours:.2f} | 1.0 |")
    network = MeshSegNet().eval().requires_grad_(False)
    batch = {"corners": torch.from_numpy(prepare(mesh, network.preparation)[1]["corners"])[None]}
    for name, kind in (("in the paper's order", PoolingFirst), ("as we run it", GraphConstrained)):
        network.encoder.first_glm.__class__ = network.encoder.second_glm.__class__ = kind
        taken = seconds(lambda: network(batch))
        print(f"| MeshSegNet's network, {name} | {taken:.2f} | {taken / ours:.1f} |")
    print(
        "\nThis MeshSegNet is our implementation at the published size, with random weights. It is "
        "timed on 10,000 faces with its adjacencies, and without reading, simplifying or graph cut."
    )


def main():
    with scan_and_folder(__doc__) as (scan, _):
        report(scan)


if __name__ == "__main__":
    main()
