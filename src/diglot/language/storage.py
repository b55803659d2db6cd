"""The `languages` part of a profile: the examples' features, the tokenisers and the fitted weights.

The scorers are rebuilt from the examples, so a later update can hold back any speaker. No audio is stored.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors.numpy import load_file, save

from diglot.language import shipped
from diglot.language.confidence import Gate
from diglot.language.ctc import CtcTokeniser
from diglot.language.features import VERSION, Ears, Heard
from diglot.language.fusion import Fusion
from diglot.language.knowledge import Example, Knowledge
from diglot.language.tokenisers import Codebook
from diglot.profile import Update
from diglot.whisper.model import Whisper

PART = "languages"
MOST_EXAMPLES = 600  # of a language

_SETTINGS, _ARRAYS = "languages.json", "languages.safetensors"
_CODEBOOK_ARRAYS = ("centre", "projection", "entries")


@dataclass(frozen=True, slots=True)
class Learned:
    examples: tuple[Example, ...] = ()
    codebooks: tuple[Codebook, ...] = ()
    ctc: tuple[CtcTokeniser, ...] = ()
    fusion: Fusion = shipped.FUSION
    gate: Gate = shipped.GATE
    decoded_as: dict[str, str] = field(default_factory=dict)
    maturity: float = 1.0

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(example.language for example in self.examples))

    @property
    def taught(self) -> tuple[str, ...]:
        """The classes that the user labelled. Those of a stream are only what it happened to hold."""
        return tuple(dict.fromkeys(example.language for example in self.examples if example.speaker))

    @property
    def next_lesson(self) -> int:
        return max((example.lesson + 1 for example in self.examples), default=0)

    def ears(self, model: Whisper) -> Ears:
        return Ears(model, (*self.codebooks, *self.ctc))

    def blank(self, model: Whisper, classes: Sequence[str]) -> Knowledge:
        """With the fitted weights and no examples. `classes` start with those learned so far."""
        offsets = self.fusion.offsets + (0.0,) * (len(classes) - len(self.fusion.offsets))
        fusion = replace(self.fusion, offsets=offsets)
        return replace(
            Knowledge.blank(self.ears(model), classes), fusion=fusion, gate=self.gate, maturity=self.maturity
        )

    def knowledge(self, model: Whisper) -> Knowledge:
        return self.blank(model, self.classes).merged(self.examples)

    def with_examples(self, new: Sequence[Example]) -> "Learned":
        """Past a language's limit, its examples are thinned evenly. The classes keep their order."""
        examples = (*self.examples, *new)
        totals, seen, kept = Counter(one.language for one in examples), Counter[str](), []
        for example in examples:
            if seen[example.language] * MOST_EXAMPLES % totals[example.language] < MOST_EXAMPLES:
                kept.append(example)
            seen[example.language] += 1
        return replace(self, examples=tuple(kept))


class _Row(msgspec.Struct, array_like=True):
    language: str
    speaker: str
    clip: str
    lesson: int
    weight: float
    seconds: float
    symbol_counts: list[int]


class _Settings(msgspec.Struct):
    fusion: Fusion
    gate: Gate
    decoded_as: dict[str, str]
    maturity: float
    codebook_layers: list[int]
    ctc: list[tuple[str, str, int]]  # each model's name, the identity of its weights, and its symbols
    examples: list[_Row]


def store(learned: Learned, update: Update, notes: dict[str, Any]) -> None:
    """`notes` join the summary."""
    examples = learned.examples
    clips = Counter(language for language, _ in {(one.language, one.clip) for one in examples})
    summary: dict[str, Any] = {"clips": [f"{name}:{clips[name]}" for name in sorted(clips)]}
    if learned.decoded_as:
        summary["decoded_as"] = [f"{name}={other}" for name, other in learned.decoded_as.items()]
    folder = update.stage(PART, VERSION, summary | notes)
    rows = [
        _Row(
            one.language,
            one.speaker,
            one.clip,
            one.lesson,
            one.weight,
            one.heard.seconds,
            list(map(len, one.heard.symbols)),
        )
        for one in examples
    ]
    settings = _Settings(
        learned.fusion,
        learned.gate,
        learned.decoded_as,
        learned.maturity,
        [codebook.layer for codebook in learned.codebooks],
        [(one.name, one.identity, one.size) for one in learned.ctc],
        rows,
    )
    arrays = {
        "vectors": np.stack([one.heard.vector for one in examples]).astype(np.float16),
        "symbols": np.concatenate(
            [np.zeros(0, np.int32), *(part for one in examples for part in one.heard.symbols)]
        ),
    }
    for index, codebook in enumerate(learned.codebooks):
        arrays |= {
            f"{name}.{index}": np.ascontiguousarray(getattr(codebook, name)) for name in _CODEBOOK_ARRAYS
        }
    (folder / _SETTINGS).write_bytes(msgspec.json.encode(settings))
    (folder / _ARRAYS).write_bytes(save(arrays))


def load(folder: Path | None) -> Learned:
    if folder is None:
        return Learned()
    settings = msgspec.json.decode((folder / _SETTINGS).read_bytes(), type=_Settings)
    arrays = load_file(folder / _ARRAYS)
    counts = [count for row in settings.examples for count in row.symbol_counts]
    symbols = iter(np.split(arrays["symbols"], np.cumsum(counts, dtype=int)))
    examples = (
        Example(
            Heard(row.seconds, vector, tuple(next(symbols) for _ in row.symbol_counts)),
            row.language,
            row.speaker,
            row.clip,
            row.lesson,
            row.weight,
        )
        for row, vector in zip(settings.examples, arrays["vectors"].astype(np.float32), strict=True)
    )
    codebooks = (
        Codebook(layer, *(arrays[f"{name}.{index}"] for name in _CODEBOOK_ARRAYS))
        for index, layer in enumerate(settings.codebook_layers)
    )
    return Learned(
        tuple(examples),
        tuple(codebooks),
        tuple(CtcTokeniser(*described) for described in settings.ctc),
        settings.fusion,
        settings.gate,
        settings.decoded_as,
        settings.maturity,
    )
