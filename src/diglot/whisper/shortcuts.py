"""Where a checkpoint's encoder can do less work and hear nearly as well.

Whisper's upper layers need only half the frames, so pairs are averaged on the way up. That halves what
those layers and the decoder read, and quarters the layers' attention.
"""

from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import load_file

from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.features import WINDOW_S
from diglot.whisper.weights import Floats

MERGE = 2  # frames to a row

_CORRECTION = Path(__file__).with_name(
    "small-correction.safetensors"
)  # from `python -m benchmarks.shortcuts fit`
_SMALL_WIDTH = 768


@dataclass(frozen=True, slots=True)
class Shortcut:
    """`correction` holds low-rank updates, named as adapters are, that help on short windows."""

    layers: int  # of the encoder, which see every frame
    correction: Path | None = None
    window_s: tuple[float, float] = (WINDOW_S, WINDOW_S)  # the least that it needs, and the most that pays
    exact_below_s: float = 0.0  # a shorter recording is written down without it
    writes: bool = True  # else it serves only to tell languages apart

    def updates(self) -> dict[str, Floats]:
        tensors = load_file(self.correction) if self.correction else {}
        return {name: tensor.astype("float32") for name, tensor in tensors.items()}


# By the start of the weights' identity: OpenAI's base, small and large-v3-turbo.
_KNOWN = {
    "f7407069007808b4": Shortcut(4, writes=False),
    "574e646f045dbcae": Shortcut(6, _CORRECTION, window_s=(15, 22), exact_below_s=15),
    "56b0a7c80a2ebc8d": Shortcut(20),
}


def shortcut_for(checkpoint: Checkpoint, identity: str) -> Shortcut | None:
    """Other checkpoints as wide as `small` are known to take the averaging after their last layer."""
    dimensions = checkpoint.dimensions
    usual = Shortcut(dimensions.encoder_layers) if dimensions.width == _SMALL_WIDTH else None
    return _KNOWN.get(identity[:16], usual)
