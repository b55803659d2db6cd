"""Finding the passages of the user's text that are about the same things as some speech."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from diglot.ngram.arrays import offsets_of
from diglot.ngram.ranges import Arrays
from diglot.text.conditions import Condition, Source

_WORDS, _LEAST_WORDS = 60, 20  # of a passage; a story's end closes one only if it has the latter
_STEM = 6  # letters: most inflection comes after them


class Passages:
    """A BM25 index, as the sparse matrix of each term's score in each passage."""

    def __init__(self, arrays: Arrays, conditions: Sequence[Condition]) -> None:
        self.arrays, self._conditions = arrays, conditions

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Self | None:
        found = [(index, text) for index, source in enumerate(sources) for text in _passages(source.text)]
        if not found:
            return None
        import bm25s  # slow to import, and a search needs only its matrix

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # it turns its own debugging on
        index = bm25s.BM25()
        index.index([stems(text.split()) for _, text in found], create_empty_token=False, show_progress=False)
        texts = [text.encode() for _, text in found]
        terms = sorted(index.vocab_dict, key=index.vocab_dict.__getitem__)
        arrays = {
            "text": np.frombuffer(b"".join(texts), np.uint8),
            "offsets": offsets_of(list(map(len, texts))),
            "sources": np.array([number for number, _ in found], np.int32),
            "terms": np.frombuffer(" ".join(terms).encode(), np.uint8),
            "columns": index.scores["indptr"].astype(np.int64),
            "rows": index.scores["indices"].astype(np.int32),
            "scores": index.scores["data"].astype(np.float32),
        }
        return cls(arrays, [source.condition for source in sources])

    def search(self, words: Iterable[str], language: str, count: int) -> list[list[str]]:
        """The sentences of the best passages in a language, best first."""
        arrays, scores = self.arrays, np.zeros(len(self.arrays["sources"]))
        for column in sorted(self._columns[stem] for stem in set(stems(words)) if stem in self._columns):
            own = slice(*arrays["columns"][column : column + 2])
            scores[arrays["rows"][own]] += arrays["scores"][own]
        scores *= np.array([condition.speaks(language) for condition in self._conditions])[arrays["sources"]]
        return [
            arrays["text"][slice(*arrays["offsets"][row : row + 2])].tobytes().decode().split("\n")
            for row in np.argsort(-scores, kind="stable")[:count]
            if scores[row] > 0
        ]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.arrays["terms"].tobytes().decode().split())}


def stems(words: Iterable[str]) -> list[str]:
    return [word[:_STEM] for word in words]


def _passages(text: str) -> Iterator[str]:
    lines, words = list[str](), 0
    for line in text.split("\n"):
        if line:
            lines.append(line)
            words += line.count(" ") + 1
        if words >= (_WORDS if line else _LEAST_WORDS):
            yield "\n".join(lines)
            lines, words = [], 0
    if lines:
        yield "\n".join(lines)
