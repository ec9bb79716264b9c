"""Fits the network that classes outdoor points, on generated sites and on the tiles in FITTED."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file

import pcstudio
from pcstudio.scenes.outdoors.classes import Cover
from pcstudio.scenes.outdoors.network import WEIGHTS, CoverNetwork
from pcstudio.scenes.outdoors.pyramid import RETURN_FEATURES, VoxelLevel, build_pyramid
from pcstudio.scenes.outdoors.terrain import find_terrain
from pcstudio.scenes.voxels import group_means
from pcstudio.settings.recipe import Optimisation
from pcstudio.training.optimisers import learning_rate, make_optimisers
from synthetic.outdoors.sites import SCANNERS, SITES, Site
from synthetic.outdoors.traffic import Meshes
from synthetic.outdoors.triangles import log_uniform, moved

FITTED = ("ign_77050_627755", "ign_77050_627760", "ign_77055_627760", "ign_77060_627755")
SITE_COUNT, VERSIONS_OF_A_TILE, REAL_SHARE = 480, 18, 0.25
STEPS = 6000
SITE_ODDS = (0.24, 0.18, 0.08, 0.26, 0.11, 0.09, 0.04)
SCANNER_ODDS = (0.36, 0.34, 0.1, 0.12, 0.08)

# A label is a set of classes: one for a generated point, and those that a tile's code allows.
_VEGETATION = [Cover.FOLIAGE, Cover.TRUNK]
_UNCLASSIFIED = [Cover.VEHICLE, Cover.PERSON, Cover.POLE, Cover.FENCE, Cover.OTHER]
LABELS = [*([cover] for cover in Cover), _VEGETATION, _UNCLASSIFIED, list(Cover)]
ALLOWED = torch.tensor([[cover in label for cover in Cover] for label in LABELS], dtype=torch.float32)
LABEL_WEIGHTS = torch.tensor([0.7, 1.4, 1.1, 3, 1.6, 3, 3.5, 1.1, 1.1, 1.2, 1.2, 0])
OF_CODE = {2: Cover.GROUND, 6: Cover.BUILDING, 3: len(Cover), 4: len(Cover), 5: len(Cover), 1: len(Cover) + 1}


class Sample(NamedTuple):
    levels: list[VoxelLevel]
    labels: torch.Tensor
    """(voxels, LABELS): the share of each voxel's points."""


def sample_of(points: np.ndarray, labels: np.ndarray, passed: np.ndarray) -> Sample:
    terrain = find_terrain(points)
    levels = build_pyramid(points - (*terrain.corner, 0), terrain.heights(points), passed if passed.any() else None)
    shares = group_means(np.eye(len(LABELS))[labels], levels[0].members)
    kept = [level._replace(centres=level.centres[:0]) for level in levels]
    return Sample([kept[0]._replace(members=np.empty(0)), *kept[1:]], torch.tensor(shares, dtype=torch.float16))


def generated(seed: int, meshes: Meshes) -> Sample:
    rng = np.random.default_rng(seed)
    kind, scanner = rng.choice(list(SITES), p=SITE_ODDS), rng.choice(SCANNERS, p=SCANNER_ODDS)
    small = scanner == "even" or (kind == "wood" and scanner != "air")
    scan = Site(rng, kind, meshes, 28 if small else 64 if scanner == "sweep" else 44).scan(scanner)
    return sample_of(scan.points, scan.covers, scan.passed)


def real(cloud: pcstudio.Cloud, rng: np.random.Generator) -> Sample:
    """The tile turned, stretched and thinned."""
    labels = np.array([OF_CODE.get(code, len(LABELS) - 1) for code in range(256)])[cloud.fields["classification"]]
    points = moved(cloud.points - cloud.points[0], heading=rng.uniform(0, 6.3)) * rng.uniform(0.85, 1.2, 3)
    keep = rng.random(len(points)) < log_uniform(rng, 0.06, 2)
    passed = cloud.fields["return_number"] < cloud.fields["number_of_returns"]
    return sample_of(points[keep], labels[keep], passed[keep])


def loss_of(network: CoverNetwork, sample: Sample, with_returns: bool) -> torch.Tensor:
    levels = sample.levels
    if not with_returns:
        levels = [level._replace(features=level.features.copy()) for level in levels]
        for level in levels:
            level.features[:, RETURN_FEATURES] = 0
    weights = sample.labels.float() * LABEL_WEIGHTS
    return -(weights * (network(levels).softmax(1) @ ALLOWED.T + 1e-4).log()).sum() / (weights.sum() + 3000)


def fit(sites: list[Sample], tiles: list[Sample], steps: int) -> CoverNetwork:
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), CoverNetwork()
    recipe = Optimisation(epochs=steps, learning_rate=4e-3, weight_decay=0.05)
    optimisers, losses = make_optimisers(network, recipe), []
    for step in range(steps):
        samples = tiles if rng.random() < REAL_SHARE else sites
        network.zero_grad()
        (loss := loss_of(network, samples[rng.integers(len(samples))], rng.random() < 0.6)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(recipe, step + 0.5)
            optimiser.step()
        losses.append(loss.item())
        if (step + 1) % 200 == 0:
            print(f"Step {step + 1}: loss {np.mean(losses[-200:]):.3f}", flush=True)
    return network


def fit_cover(meshes: Meshes, tiles: Path) -> None:
    rng, clouds = np.random.default_rng(0), [pcstudio.read(tiles / f"{name}.laz") for name in FITTED]
    versions = [real(cloud, rng) for cloud in clouds for _ in range(VERSIONS_OF_A_TILE)]
    network = fit([generated(seed, meshes) for seed in range(SITE_COUNT)], versions, STEPS)
    save_file({name: tensor.half() for name, tensor in network.state_dict().items()}, WEIGHTS)
