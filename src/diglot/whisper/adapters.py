"""Adapters: the few numbers by which a set for some voices differs from the checkpoint.

They sit in the upper encoder layers and in the decoder, in three rungs. Each tensor is a change, so that
zeros leave the model as it was.

1. `memory.{gain,shift,down,up}`: one affine transform of the encoder's output.
2. `BLOCK.{gain,shift}`: a diagonal affine transform of what each attention or feed-forward block adds.
3. `PROJECTION.{down,up}`: a low-rank update of a projection's weights.
"""

from diglot.whisper.checkpoint import Dimensions

Shapes = dict[str, tuple[int, ...]]

RANK = 16
MEMORY = "memory"

_ENCODER_LAYERS = 6
_ENCODER_PROJECTIONS = ("self_attn.q_proj", "self_attn.v_proj", "self_attn.out_proj", "fc1", "fc2")
# More in the decoder gained nothing on held-back clips, and it is paid for at every token.
_DECODER_PROJECTIONS = ("encoder_attn.out_proj",)
_FEED_FORWARD = 4  # times the width


def first_adapted_layer(dimensions: Dimensions) -> int:
    """Of the encoder. Those below it hear the voice and the channel, and cost the most to train."""
    return max(dimensions.encoder_layers // 2, dimensions.encoder_layers - _ENCODER_LAYERS)


def rungs(dimensions: Dimensions) -> tuple[Shapes, Shapes, Shapes]:
    """The tensors that each rung adds."""
    width = dimensions.width
    encoder = [
        f"encoder.layers.{n}" for n in range(first_adapted_layer(dimensions), dimensions.encoder_layers)
    ]
    decoder = [f"decoder.layers.{n}" for n in range(dimensions.decoder_layers)]
    blocks = [f"{layer}.{block}" for layer in encoder + decoder for block in ("self_attn.out_proj", "fc2")]
    blocks += [f"{layer}.encoder_attn.out_proj" for layer in decoder]
    projections = [f"{layer}.{name}" for layer in encoder for name in _ENCODER_PROJECTIONS]
    projections += [f"{layer}.{name}" for layer in decoder for name in _DECODER_PROJECTIONS]
    return (
        _diagonal([MEMORY], width) | _low_rank([MEMORY], width),
        _diagonal(blocks, width),
        _low_rank(projections, width),
    )


def shapes(dimensions: Dimensions) -> Shapes:
    return {name: shape for rung in rungs(dimensions) for name, shape in rung.items()}


def _diagonal(names: list[str], width: int) -> Shapes:
    return {f"{name}.{kind}": (width,) for name in names for kind in ("gain", "shift")}


def _low_rank(names: list[str], width: int) -> Shapes:
    found: Shapes = {}
    for name in names:
        found[f"{name}.down"] = (width * (_FEED_FORWARD if name.endswith("fc2") else 1), RANK)
        found[f"{name}.up"] = (RANK, width * (_FEED_FORWARD if name.endswith("fc1") else 1))
    return found
