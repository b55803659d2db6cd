"""From the user's sources to the models that are mixed, and the text that is held back from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from diglot.ngram import Text, WordModel
from diglot.text.conditions import Condition, Source, merged

_OWN_MODEL_WORDS, _OWN_MODEL_SHARE, _MOST_MODELS = 2000, 0.02, 8  # of a condition; lesser sources are pooled
_DISTINCT_WORDS = 6  # a sentence this long that comes twice was copied, not said again
_HELD_WORDS, _HELD_EVERY = 12_000, 10
_BLOCK = 10  # sentences are held back in runs, as neighbours share their names


@dataclass(frozen=True, eq=False)
class Component:
    name: str
    condition: Condition
    words: int
    order: int
    smoothing: str
    sentences: Sequence[str] = ()
    given: WordModel | None = None

    @cached_property
    def model(self) -> WordModel:
        return self.given or WordModel.train(Text.of(self.sentences), self.order, self.smoothing)

    def without(self, held: "HeldBack") -> "Component":
        """Short sentences stay wherever else they stand, as they would recur in new text."""
        kept = [
            sentence
            for index, sentence in enumerate(self.sentences)
            if (self, index) not in held.places and not (sentence in held.all and _is_distinct(sentence))
        ]
        return replace(self, sentences=kept) if 0 < len(kept) < len(self.sentences) else self


@dataclass(frozen=True, slots=True)
class HeldBack:
    """By condition, sentences to fit weights on, and others to report on."""

    fitting: dict[Condition, list[str]]
    testing: dict[Condition, list[str]]
    places: set[tuple[Component, int]]
    all: set[str]


def components_of(sources: Sequence[Source], order: int, smoothing: str) -> list[Component]:
    """Each has the condition that its sources were merged into."""
    words, groups = Counter[Condition](), defaultdict(list)
    sized = sorted(((source.words, source) for source in sources), key=lambda pair: -pair[0])
    for size, source in sized:
        words[source.condition] += size
    homes, found = merged(words), []
    for size, source in sized:
        groups[homes[source.condition]].append((size, source))
    for condition, group in groups.items():
        least = max(_OWN_MODEL_WORDS, _OWN_MODEL_SHARE * sum(size for size, _ in group))
        pools, seen = defaultdict(list), set[str]()
        for rank, (size, source) in enumerate(group):
            pools[rank if source.model or (size >= least and rank < _MOST_MODELS) else -1].append(source)
        for first, *more in pools.values():
            name = f"{first.name} and {len(more)} more" if more else first.name
            sentences = _new([line for source in (first, *more) for line in source.sentences], seen)
            if sentences or first.model:
                size = first.words if first.model else sum(line.count(" ") + 1 for line in sentences)
                found.append(Component(name, condition, size, order, smoothing, sentences, first.model))
    return found


def hold_back(components: Sequence[Component]) -> HeldBack:
    held = HeldBack(defaultdict(list), defaultdict(list), set(), set())
    for condition in dict.fromkeys(component.condition for component in components):
        own = [each for each in components if each.condition == condition and each.sentences]
        every = max(_HELD_EVERY, sum(each.words for each in own) // _HELD_WORDS)
        for component in own:
            block = max(1, min(_BLOCK, len(component.sentences) // (20 * every)))
            for index, sentence in enumerate(component.sentences):
                cycle, place = divmod(index // block, every)
                if place == _HELD_EVERY - 1:
                    (held.testing if cycle % 2 else held.fitting)[condition].append(sentence)
                    held.places.add((component, index))
                    held.all.add(sentence)
    return held


def _new(sentences: Sequence[str], seen: set[str]) -> list[str]:
    found = []
    for sentence in sentences:
        if sentence not in seen:
            found.append(sentence)
            if _is_distinct(sentence):
                seen.add(sentence)
    return found


def _is_distinct(sentence: str) -> bool:
    return sentence.count(" ") + 1 >= _DISTINCT_WORDS
