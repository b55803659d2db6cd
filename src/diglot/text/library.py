"""A profile's text part: the sources, the mixtures made of them, and the passages to retrieve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from diglot import ngram
from diglot.ngram.mapped import map_arrays
from diglot.ngram.ranges import Arrays
from diglot.text.conditions import Condition, Source
from diglot.text.fusion import Costs
from diglot.text.options import Recipe
from diglot.text.predictor import Predictor, Speller
from diglot.text.retrieval import Passages

PART, VERSION = "text", 1

_INDEX = "index.json"


@dataclass(frozen=True, slots=True)
class About:
    condition: Condition
    words: int
    novelty: float
    costs: Costs


@dataclass(frozen=True, eq=False)
class Adapted:
    """The mixture of one condition, or of them all."""

    about: About
    words: Arrays
    letters: Arrays

    @property
    def condition(self) -> Condition:
        return self.about.condition

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.words, Speller(self.letters), self.about.novelty)


@dataclass(frozen=True, slots=True)
class Library:
    """With one condition, its mixture is also the universal one."""

    mixtures: Sequence[Adapted]
    universal: Adapted
    passages: Passages | None
    weights: Mapping[str, float] = field(default_factory=dict)  # of the fusion, by language, if tuned

    def of_language(self, tag: str) -> tuple[Adapted, ...]:
        return tuple(mixture for mixture in self.mixtures if mixture.condition.speaks(tag))


@dataclass(frozen=True, slots=True)
class _Index:
    sources: list[tuple[str, Condition]]
    mixtures: list[About]  # the last is the universal one
    weights: dict[str, float]
    recipe: Recipe


def save(folder: Path, library: Library, sources: Sequence[Source], recipe: Recipe) -> None:
    mixtures = list(dict.fromkeys([*library.mixtures, library.universal]))
    texts = {str(n): np.frombuffer(source.text.encode(), np.uint8) for n, source in enumerate(sources)}
    files: dict[str, Arrays] = {"sources": texts}
    for number, mixture in enumerate(mixtures):
        files |= {f"words-{number}": mixture.words, f"letters-{number}": mixture.letters}
    if library.passages:
        files["passages"] = library.passages.arrays
    for name, arrays in files.items():
        _file(folder, name).write_bytes(safetensors.numpy.save(dict(arrays)))
    for number, source in enumerate(sources):
        if source.model:
            ngram.save(source.model, _file(folder, f"model-{number}"))
    named = [(source.name, source.condition) for source in sources]
    index = _Index(named, [mixture.about for mixture in mixtures], dict(library.weights), recipe)
    (folder / _INDEX).write_bytes(msgspec.json.encode(index))


def load(folder: Path) -> Library:
    """The files are mapped, so this is quick, and a later change to the profile does not disturb it."""
    index = _index(folder)
    mixtures = [
        Adapted(about, *(map_arrays(_file(folder, f"{kind}-{number}")) for kind in ("words", "letters")))
        for number, about in enumerate(index.mixtures)
    ]
    path, conditions = _file(folder, "passages"), [condition for _, condition in index.sources]
    passages = Passages(map_arrays(path), conditions) if path.exists() else None
    return Library(mixtures[:-1] or mixtures, mixtures[-1], passages, index.weights)


def load_sources(folder: Path) -> tuple[list[Source], Recipe, dict[str, float]]:
    """What it takes to build the library again: the sources, the recipe and the tuned weights."""
    index, texts, sources = _index(folder), safetensors.numpy.load_file(_file(folder, "sources")), []
    for number, (name, condition) in enumerate(index.sources):
        path = _file(folder, f"model-{number}")
        model = ngram.load(path) if path.exists() else None
        sources.append(Source(name, condition, texts[str(number)].tobytes().decode(), model))
    return sources, index.recipe, index.weights


def _index(folder: Path) -> _Index:
    return msgspec.json.decode((folder / _INDEX).read_bytes(), type=_Index)


def _file(folder: Path, name: str) -> Path:
    return folder / f"{name}.safetensors"
