"""A checkpoint in the file format of whisper.cpp, in float16."""

import re
import struct
from pathlib import Path

import numpy as np

from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.features import SPECTRUM_BINS, WINDOW_FRAMES, mel_filters
from diglot.whisper.vocabulary import Vocabulary
from diglot.whisper.weights import Weights

MAGIC = 0x67676D6C
NAMES = {  # those of `transformers`, and OpenAI's
    r"\.layers\.": ".blocks.",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "attn_layer_norm": "attn_ln",
    "final_layer_norm": "mlp_ln",
    r"encoder\.layer_norm": "encoder.ln_post",
    r"decoder\.layer_norm": "decoder.ln",
    r"embed_positions\.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
}


def integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def write_ggml(checkpoint: Checkpoint, path: Path) -> None:
    size, vocabulary = checkpoint.dimensions, Vocabulary(checkpoint.folder)
    weights = Weights(checkpoint.weight_files)
    with path.open("wb") as file:
        file.write(integers(MAGIC, len(weights["decoder.embed_tokens.weight"])))
        file.write(integers(WINDOW_FRAMES, size.width, size.heads, size.encoder_layers))
        file.write(integers(size.max_tokens, size.width, size.heads, size.decoder_layers, size.mel_bins, 1))
        file.write(integers(size.mel_bins, SPECTRUM_BINS) + mel_filters(size.mel_bins).T.tobytes())
        file.write(integers(vocabulary.end))
        for spelling in map(vocabulary.spell, range(vocabulary.end)):
            file.write(integers(len(spelling)) + spelling)
        for name in sorted(set(weights) - {"proj_out.weight"}):
            tensor = weights[name]
            half = tensor.ndim > 1 and "positions" not in name
            if re.search(r"conv\d\.bias", name):
                tensor = tensor[:, None]
            for ours, theirs in NAMES.items():
                name = re.sub(ours, theirs, name)
            file.write(integers(tensor.ndim, len(name), half, *tensor.shape[::-1]) + name.encode())
            file.write(tensor.astype(np.float16 if half else np.float32).tobytes())
