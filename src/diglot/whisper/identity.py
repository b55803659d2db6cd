"""Telling one set of weights from another, wherever it is stored and in whichever file format."""

import hashlib

import numpy as np

from diglot.files import write_atomically
from diglot.whisper.cache import cache_folder, storing
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.weights import Weights

_SAMPLES = 4096  # of each tensor; training changes nearly every number of those that it touches
_TIED = "proj_out.weight"  # a copy of the embeddings, which only some files hold


def weights_identity(checkpoint: Checkpoint) -> str:
    """A hash that profiles store, so it must never change. The weights are read once per machine."""
    path = cache_folder() / f"{checkpoint.fingerprint()}.identity"
    if not path.exists():
        identity = identity_of(Weights(checkpoint.weight_files))
        with storing():
            write_atomically(path, identity.encode())
    return path.read_text()


def identity_of(weights: Weights) -> str:
    found = hashlib.sha256()
    for name in sorted(set(weights) - {_TIED}):
        values = weights[name].ravel()
        found.update(name.encode() + values[:: len(values) // _SAMPLES | 1].astype(np.float16).tobytes())
    return found.hexdigest()
