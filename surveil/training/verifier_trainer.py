"""Training the verifier's network. This module alone needs PyTorch."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from surveil.cascade.model import Model
from surveil.detection.network import CONTRAST_FLOOR, LANES
from surveil.detection.verifier import FACE, OUTPUTS, SIDE
from surveil.errors import InputError
from surveil.training.data import TrainingData
from surveil.training.faces import SIZE, TILE
from surveil.training.progress import progress
from surveil.training.recipe import Augmentation, VerifierRecipe
from surveil.training.verifier_samples import Tiles, face_tiles, false_tiles

log = logging.getLogger(__name__)

LAYERS = ((4, 2, 32), (3, 2, 48), (3, 1, 64), (3, 2, 96), (3, 1, 128))  # kernel side, stride, outputs
FACES, OTHERS = 96, 160  # in a batch
PEAK_RATE = 4e-3


def train_verifier(model: Model, data: TrainingData, settings: VerifierRecipe, checkpoint: Path) -> Model:
    """Each round trains on fresh faces and on the false candidates that the network so far finds hardest."""
    torch.manual_seed(data.recipe.seed)
    network = new_network()
    nn.utils.convert_conv2d_weight_memory_format(network, torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), PEAK_RATE, weight_decay=0.05, fused=True)
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["rounds"]
    augmentation, faces = data.recipe.augmentation, data.faces[~data.faces.held_out]
    for number in range(done, settings.rounds):
        rng = data.random(8, number)
        pictures = progress(data.pictures(rng), "Mining for the verifier", data.recipe.mined_pictures)
        so_far = replace(model, verifier=export(network) if number else {})
        others = false_tiles(so_far, pictures, settings.tiles, augmentation, rng)
        if not len(others.pixels):
            raise InputError("the backgrounds give no false candidates for a verifier to learn from")
        draw = _batches(face_tiles(faces, settings.tiles, augmentation, rng), others, augmentation, rng)
        losses = []
        for step in progress(range(settings.steps), f"Verifier, round {number + 1}"):
            passed = (number * settings.steps + step + 1) / (settings.rounds * settings.steps)
            optimiser.param_groups[0]["lr"] = PEAK_RATE * min(
                passed / 0.02, 0.005 + (1 + math.cos(math.pi * passed)) / 2
            )
            losses.append(_step(network, optimiser, *draw()))
        log.info(
            "Verifier, round %d of %d: loss %.4f, box error %.4f", number + 1, settings.rounds, *np.mean(losses, 0)
        )
        partial = checkpoint.with_suffix(".partial")
        torch.save(
            {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "rounds": number + 1}, partial
        )
        partial.replace(checkpoint)
    return replace(model, verifier=export(network))


def new_network() -> nn.Sequential:
    modules, inputs = list[nn.Module](), 1
    for size, stride, outputs in LAYERS:
        modules += nn.Conv2d(inputs, outputs, size, stride, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
        inputs = outputs
    return nn.Sequential(*modules, nn.Conv2d(inputs, LANES, 1))


def export(network: nn.Sequential) -> dict[str, np.ndarray]:
    """As `Network` takes it, with each normalisation folded into its convolution."""
    arrays = {"blend": np.array([1, 0, 0], np.float32)}
    modules: list[Any] = list(network)
    for index, at in enumerate(range(0, len(modules), 3)):
        layer = modules[at]
        weights, biases = layer.weight, layer.bias
        if biases is None:
            norm = modules[at + 1]
            statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
            weights, biases = nn.utils.fusion.fuse_conv_bn_weights(weights, None, *statistics)
        arrays[f"{index}/weights"] = weights.detach().permute(2, 3, 1, 0).numpy().astype(np.float16)
        arrays[f"{index}/biases"], arrays[f"{index}/stride"] = biases.detach().numpy().copy(), np.array(layer.stride[0])
    return arrays


def _step(
    network: nn.Module, optimiser: torch.optim.Optimizer, pictures: torch.Tensor, moves: torch.Tensor
) -> tuple[float, float]:
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        out = network(pictures.to(memory_format=torch.channels_last)).flatten(1).float()
    labels = (torch.arange(len(out)) < FACES).float()
    # Some labels are wrong, so a confident disagreement is weighed down.
    errors = functional.binary_cross_entropy_with_logits(out[:, 0], labels, reduction="none")
    loss = (4 * torch.log1p(errors / 4)).mean()
    box_error = functional.smooth_l1_loss(out[:FACES, 1:OUTPUTS], moves, beta=0.05)
    optimiser.zero_grad()
    (loss + 1.5 * box_error).backward()
    optimiser.step()
    return loss.item(), box_error.item()


def _batches(
    faces: Tiles, others: Tiles, settings: Augmentation, rng: np.random.Generator
) -> Callable[[], tuple[torch.Tensor, torch.Tensor]]:
    """Standardised crops, placed as loosely as the cascades' candidates are; and the faces' boxes in them."""
    chances = [np.cumsum(tiles.weights / tiles.weights.sum()) for tiles in (faces, others)]
    axis = (torch.arange(SIDE) + 0.5 - SIDE / 2) / FACE
    grid = torch.stack([*torch.meshgrid(axis, axis, indexing="xy"), torch.ones(SIDE, SIDE)], -1).reshape(-1, 3)
    count = FACES + OTHERS
    looseness = np.where(np.arange(count) < FACES, 1, 0.4)

    def draw() -> tuple[torch.Tensor, torch.Tensor]:
        true, false = (
            np.searchsorted(one[:-1], rng.random(n)) for one, n in zip(chances, (FACES, OTHERS), strict=True)
        )
        tiles = torch.from_numpy(np.concatenate([faces.pixels[true], others.pixels[false]])).float()
        sizes = SIZE * np.exp(rng.normal(0, 0.13, count).clip(-0.35, 0.25) * looseness)
        sizes = sizes[:, None] * np.exp(rng.normal(0, 0.04, (count, 2)))
        middles = TILE / 2 + SIZE * rng.normal(0, 0.075, (count, 2)).clip(-0.22, 0.22) * looseness[:, None]
        rolls = np.radians(rng.normal(0, settings.roll, count) * np.where(rng.random(count) < 0.3, 3, 1))
        if settings.mirror:
            sizes[:, 0] *= rng.choice([-1, 1], count)
        cos, sin = np.cos(rolls), np.sin(rolls)
        linear = np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2) * sizes[:, None]
        matrices = torch.from_numpy(np.concatenate([linear, middles[..., None] - TILE / 2], axis=2) * 2 / TILE).float()
        positions = (grid @ matrices.mT).reshape(count, SIDE, SIDE, 2)
        crops = functional.grid_sample(tiles[:, None], positions, padding_mode="border", align_corners=False)
        crops -= crops.mean((1, 2, 3), keepdim=True)
        crops /= crops.square().mean((1, 2, 3), keepdim=True).sqrt() + CONTRAST_FLOOR
        boxes = faces.boxes[true]
        shifts = np.linalg.solve(linear[:FACES], (boxes[:, :2] + boxes[:, 2:] / 2 - middles[:FACES])[..., None])[..., 0]
        return crops, torch.from_numpy(np.hstack([shifts, np.log(boxes[:, 2:] / np.abs(sizes[:FACES]))])).float()

    return draw
