"""Models as safetensors files that hold their hash tables too, so that opening one reads only its header."""

import json
import math
import mmap
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from diglot.errors import FormatError
from diglot.ngram.model import BackoffModel
from diglot.ngram.sequences import Alphabet
from diglot.ngram.splitting import WordList
from diglot.ngram.trie import MAX_ORDER, Trie
from diglot.ngram.vocabulary import Vocabulary

# The hash functions are a part of the format: a change to either needs a new version.
_FORMAT = {"diglot-ngram": "1"}
_LENGTH_BYTES = 8
_TYPES = {"U8": "u1", "I32": "<i4", "I64": "<i8", "F32": "<f4", "F64": "<f8"}
_SAMPLES = 64


def is_mapped(path: Path) -> bool:
    """A safetensors file starts with the length of its header, and then that header's opening brace."""
    if not path.is_file():
        return False  # looking into a pipe would consume it
    with path.open("rb") as file:
        return file.read(_LENGTH_BYTES + 1)[4:] == b"\0\0\0\0{"


def render_mapped(model: BackoffModel, vocabulary: Vocabulary | None) -> bytes:
    trie = model.trie
    arrays: dict[str, Any] = {
        "starts": np.array(trie.starts, np.int64),
        "keys": trie.keys,
        "slots": trie.slots,
        "suffixes": trie.suffixes,
        "log_probs": model.log_probs,
        "log_backoffs": model.log_backoffs,
    }
    if vocabulary is not None:
        words = vocabulary.entries
        arrays |= {"letters": words.letters, "word_offsets": words.offsets, "word_slots": words.slots}
    return safetensors.numpy.save({**arrays, "check": np.array([_spot_check(arrays)], np.int64)}, _FORMAT)


def open_mapped(path: Path) -> tuple[BackoffModel, Vocabulary | None]:
    try:
        arrays = map_arrays(path, _FORMAT)
        if arrays.pop("check").tolist() != [_spot_check(arrays)]:
            raise ValueError("the content has changed")
        return _model(arrays), _vocabulary(arrays) if "letters" in arrays else None
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise FormatError(f"{path}: the model is cut short or damaged; fetch or build it again") from error


def _spot_check(arrays: dict[str, Any]) -> int:
    """A checksum of a few items from all over. It finds the holes of a broken download in constant time."""
    samples = (arrays[name][:: -max(len(arrays[name]) // _SAMPLES, 1)] for name in sorted(arrays))
    return zlib.crc32(b"".join(sample.tobytes() for sample in samples))


def map_arrays(path: Path, metadata: dict[str, str] | None = None) -> dict[str, Any]:
    """The flat arrays of a safetensors file. The library checks its header, but would copy them."""
    with safetensors.safe_open(path, "numpy") as checked:
        if checked.metadata() != metadata:
            raise FormatError(f"{path}: not an n-gram model, or one from another version of diglot")
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    first = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
    return {
        name: np.frombuffer(
            content, _TYPES[entry["dtype"]], math.prod(entry["shape"]), first + entry["data_offsets"][0]
        )
        for name, entry in json.loads(content[_LENGTH_BYTES:first]).items()
        if name != "__metadata__"
    }


def _model(arrays: dict[str, Any]) -> BackoffModel:
    starts = tuple(arrays["starts"].tolist())
    lengths = {len(arrays[name]) for name in ("keys", "suffixes", "log_probs", "log_backoffs")}
    if not 3 <= len(starts) <= MAX_ORDER + 2 or list(starts) != sorted(starts) or lengths != {starts[-1]}:
        raise ValueError("the arrays do not fit together")
    trie = Trie(Alphabet(starts[2] - starts[1] - Alphabet(0).width), arrays["keys"], starts)
    vars(trie).update(slots=arrays["slots"], suffixes=arrays["suffixes"])  # as if already computed
    return BackoffModel(trie, arrays["log_probs"], arrays["log_backoffs"])


def _vocabulary(arrays: dict[str, Any]) -> Vocabulary:
    return Vocabulary(WordList(arrays["letters"], arrays["word_offsets"], arrays["word_slots"]))
