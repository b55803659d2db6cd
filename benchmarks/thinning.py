"""Find the idle neurons of an encoder's lower layers, and write their tables into the package.

python -m benchmarks.thinning [small] [turbo]

A neuron's worth is the variance that it adds to its layer's rows, against their own. The sound is that of the
tuning clips, at several speeds and through several lines. `base` has next to no idle neurons.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save

from benchmarks.parts import header, row, run_parts
from benchmarks.shortcuts import HELD_BACK, utterance
from benchmarks.shows import tuning_clips
from diglot.adaptation.voices.network import Network
from diglot.whisper.features import FRAME_SAMPLES
from diglot.whisper.model import Whisper

LOSS = 3e-5  # of its rows' variance, in each layer; ten times more shows in `benchmarks.shortcuts loss`
STEP = 32  # neurons: the kernels are quickest on whole blocks


class Watched(Network):
    """Sums each neuron's output, and its square. A row counts for less the larger it is already."""

    def __init__(self, model: Whisper) -> None:
        super().__init__(model, torch.float32)
        self.sums = defaultdict(float)

    def _add(self, x, inner, name, adapters):
        if name.endswith("fc2"):
            weights = 1 / (x - x.median(dim=0).values).square().sum(dim=1).double()
            moments = [weights @ inner.double() ** power for power in range(3)]
            self.sums[name] += np.stack([np.full(inner.shape[1], len(x)), *moments])
        return super()._add(x, inner, name, adapters)

    def table(self) -> dict[str, np.ndarray]:
        found = {}
        for name, (rows, weight, first, second) in self.sums.items():
            outputs, means = self._weights[f"{name}.weight"].numpy(), first / weight
            worth = (second - first * means) / rows * np.square(outputs).sum(axis=0)
            order = np.argsort(worth)
            idle, kept = np.split(order, [np.count_nonzero(worth[order].cumsum() < LOSS) // STEP * STEP])
            layer = name.removesuffix(".fc2")
            found[f"{layer}.kept"] = np.sort(kept).astype(np.uint16)
            found[f"{layer}.shift"] = (outputs[:, idle] @ means[idle]).astype(np.float16)
        return found


@torch.no_grad()
def thin(name: str, windows: int) -> None:
    """On windows of sentences in any order, a quarter of them mostly silent."""
    model = Whisper(name)
    network, rng = Watched(model), np.random.default_rng(0)
    clips = [clip for clip in tuning_clips() if clip["language"] not in HELD_BACK]
    for index in range(windows):
        frames = model.quick.frames_for(rng.uniform(10, 20))
        sound = np.concatenate([utterance(clips, 1, rng)[0] for _ in range(16 if index % 4 else 2)])
        network.lower(sound[: frames * FRAME_SAMPLES], frames)
    table = {
        key: value
        for key, value in network.table().items()
        if int(key.split(".")[2]) < model.quick.shortcut.layers
    }
    model.quick.shortcut.thinning.write_bytes(save(table))
    header("Layer", "Neurons kept")
    for key in list(table)[::2]:
        row(key.removesuffix(".kept"), len(table[key]))


def small(work: Path) -> None:
    """`small`"""
    thin("small", 32)


def turbo(work: Path) -> None:
    """`large-v3-turbo`"""
    thin("turbo", 8)


if __name__ == "__main__":
    run_parts(__doc__, [small, turbo])
