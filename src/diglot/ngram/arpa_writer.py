"""Writing ARPA files."""

import io
import math
from collections.abc import Iterator

import numpy as np

from diglot.ngram.arrays import Bytes
from diglot.ngram.splitting import kernels
from diglot.ngram.words import WordModel

_LINES_AT_ONCE = 2**14
_BYTES_AT_ONCE = 2**21


def render_arpa(model: WordModel) -> bytes:
    """UTF-8, with tabs between the columns and the n-grams in the order of the unigrams, as IRSTLM needs."""
    out = io.BytesIO()
    out.write(b"\\data\\\n")
    out.writelines(b"ngram %d=%d\n" % pair for pair in enumerate(model.model.sizes, 1))
    for order in range(1, model.model.order + 1):
        out.write(b"\n\\%d-grams:\n" % order)
        out.writelines(piece.data for piece in _entries(model, order))
    out.write(b"\n\\end\\\n")
    return out.getvalue()


def _entries(named: WordModel, order: int) -> Iterator[Bytes]:
    """The lines of one order, in pieces that share a buffer."""
    model, words = named.model, named.vocabulary.entries
    buffer = np.empty(_BYTES_AT_ONCE + order * int(np.diff(words.offsets).max()), np.uint8)
    first, last = model.trie.starts[order : order + 2]
    while first < last:
        nodes = slice(first, min(first + _LINES_AT_ONCE, last))
        numbers = np.stack([model.log_probs[nodes], model.log_backoffs[nodes]], axis=1, dtype=np.float64)
        numbers = np.maximum(numbers / math.log(10), -100)
        numbers[(numbers[:, 1] == 0) | (order == model.order), 1] = np.nan  # not written
        lines, size = kernels().write_entries(
            words.letters, words.offsets, model.trie.keys, first, numbers, buffer
        )
        yield buffer[:size]
        first += lines
