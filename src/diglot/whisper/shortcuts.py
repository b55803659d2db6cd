"""Where a checkpoint's encoder can do less work and hear nearly as well.

Whisper's upper layers need only half the frames, so pairs are averaged on the way up. That halves what
those layers and the decoder read, and quarters the layers' attention. The lower layers are thinned.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from safetensors.numpy import load_file

from diglot.whisper.checkpoint import Checkpoint, Dimensions
from diglot.whisper.features import WINDOW_S
from diglot.whisper.thinning import thinned
from diglot.whisper.weights import Floats, Weights

MERGE = 2  # frames to a row

_FITTED = Path(__file__).with_name("fitted")  # by `benchmarks.shortcuts` and `benchmarks.thinning`
_SMALL_WIDTH = 768
_SMALL_WINDOW_S = (15, 22)


@dataclass(frozen=True, slots=True)
class Shortcut:
    """`correction` holds low-rank updates, named as adapters are, that help on short windows."""

    layers: int  # of the encoder, which see every frame
    correction: Path | None = None
    thinning: Path | None = None  # a table of `whisper.thinning`, for layers that take no update
    window_s: tuple[float, float] = (WINDOW_S, WINDOW_S)  # the least that it needs, and the most that pays
    picky: bool = False  # it costs words in a lone clip, and in languages that Whisper knows poorly
    writes: bool = True  # else it serves only to tell languages apart

    def updates(self) -> dict[str, Floats]:
        tensors = load_file(self.correction) if self.correction else {}
        return {name: tensor.astype("float32") for name, tensor in tensors.items()}

    def content(self) -> bytes:
        """All of it that shapes a graph."""
        files = (path.read_bytes() for path in (self.correction, self.thinning) if path)
        return b"".join([bytes([self.layers]), *files])


# By the start of the weights' identity: OpenAI's base, small and large-v3-turbo.
_KNOWN = {
    "f7407069007808b4": Shortcut(4, writes=False),
    "574e646f045dbcae": Shortcut(
        6,
        _FITTED / "small-correction.safetensors",
        _FITTED / "small-thinning.safetensors",
        _SMALL_WINDOW_S,
        picky=True,
    ),
    "56b0a7c80a2ebc8d": Shortcut(20, thinning=_FITTED / "turbo-thinning.safetensors"),
}


def shortcuts_for(dimensions: Dimensions, identity: str) -> tuple[Shortcut | None, Shortcut | None]:
    """The quick one and the safe one. Stored adapters were fitted to the second, so its layer must stay.

    Any checkpoint as wide as `small` takes the averaging after its last layer.
    """
    quick = _KNOWN.get(identity[:16])
    if dimensions.width != _SMALL_WIDTH:
        return quick, None
    safe = Shortcut(dimensions.encoder_layers)
    return (quick, replace(safe, thinning=quick.thinning, window_s=quick.window_s)) if quick else (safe, safe)


def weights_of(checkpoint: Checkpoint, shortcut: Shortcut | None) -> Weights:
    table = load_file(shortcut.thinning) if shortcut and shortcut.thinning else {}
    return Weights(checkpoint.weight_files, partial(thinned, table))
