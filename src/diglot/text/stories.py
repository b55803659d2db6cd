"""Grouping turns into stories, and adapting a mixture to each with retrieved text and a cache."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diglot.ngram import em_weights
from diglot.text.predictor import LEAST, Blend, Predictor, Rater, events
from diglot.text.retrieval import Passages, stems
from diglot.text.turns import UNSURE, Tag, Turn

_LIKELY_BREAK = 0.3
_LONGEST_WORDS, _LEAST_WORDS = 300, 20
_NEIGHBOURS = 4  # turns on each side of a possible cut
_TELLING_LETTERS = 5  # shorter words are mostly grammar
_NEAR, _WIDE = 3, 20  # passages: the very story, and its subject
_LEAST_BASE = 0.3  # of the weight: unsure words are the ones that a story's known words do not predict


@dataclass(frozen=True, slots=True)
class Story:
    model: Blend
    gain: float  # over the plain mixture, in nats a word, on words that it was not built from


def stories(turns: Sequence[Turn], tags: Sequence[Tag]) -> Iterator[Sequence[Turn]]:
    """Cut at jingles and changes of topic, and long stretches where the words on both sides differ most."""
    cuts = [
        index
        for index in range(1, len(turns))
        if turns[index].after_break > _LIKELY_BREAK or tags[index].topic != tags[index - 1].topic
    ]
    for first, last in pairwise([0, *cuts, len(turns)]):
        yield from _short_enough(turns[first:last])


def adapted(
    base: Rater,
    passages: Passages | None,
    story: Sequence[Turn],
    language: str,
    rest: Sequence[Turn],
    cached: bool = True,
) -> Story | None:
    """A model for the story's turns in one language. `rest` is the recording's other speech in it.

    Every other turn is predicted from those between, which gives the weights and shows if this helps.
    Unless `cached`, the story's own words only serve to retrieve.
    """
    own = [turn for turn in story if turn.language == language]
    if len(own) < 2 or sum(len(turn.confident_words()) for turn in own) < _LEAST_WORDS:
        return None
    earlier, halves = _trained([run for turn in rest for run in turn.confident_runs()]), []
    for held in (own[::2], own[1::2]):
        parts = [
            base,
            earlier,
            *_parts(passages, [turn for turn in story if turn not in held], language, cached),
        ]
        wanted = [event for turn in held for event in events(turn.confident) if event[1] != UNSURE]
        halves.append(np.array([[part.word(*event) if part else 0 for event in wanted] for part in parts]))
    probs = np.concatenate(halves, axis=1) + LEAST
    weights = em_weights(np.log(probs)) * (1 - _LEAST_BASE)
    weights[0] += _LEAST_BASE
    gain = float(np.log(weights @ probs / probs[0]).mean())
    parts = [base, earlier, *_parts(passages, story, language, cached)]
    used = [
        (weight, part) for weight, part in zip(weights.tolist(), parts, strict=True) if part and weight > 1e-3
    ]
    total = sum(weight for weight, _ in used)
    return Story(Blend(tuple((weight / total, part) for weight, part in used)), gain)


def _parts(
    passages: Passages | None, turns: Sequence[Turn], language: str, cached: bool
) -> list[Rater | None]:
    """Names carry across languages, so all the turns make the query."""
    query = [word for turn in turns for word in turn.confident_words()]
    found = passages.search(query, language, _WIDE) if passages else []
    cache = [run for turn in turns if cached and turn.language == language for run in turn.confident_runs()]
    texts = ([sentence for passage in found[:count] for sentence in passage] for count in (_NEAR, _WIDE))
    return [_trained(sentences) for sentences in (*texts, cache)]


def _trained(sentences: Sequence[str]) -> Rater | None:
    return Predictor.trained(sentences) if sentences else None


def _short_enough(turns: Sequence[Turn]) -> Iterator[Sequence[Turn]]:
    words = [turn.confident_words() for turn in turns]
    if len(turns) < 2 * _NEIGHBOURS or sum(map(len, words)) <= _LONGEST_WORDS:
        yield turns
        return
    terms = [set(stems(word for word in own if len(word) >= _TELLING_LETTERS)) for own in words]

    def cohesion(cut: int) -> tuple[float, float]:
        before, after = (set().union(*terms[at : at + _NEIGHBOURS]) for at in (cut - _NEIGHBOURS, cut))
        return len(before & after) / math.sqrt(1 + len(before) * len(after)), abs(cut - len(turns) / 2)

    cut = min(range(_NEIGHBOURS, len(turns) - _NEIGHBOURS + 1), key=cohesion)
    yield from _short_enough(turns[:cut])
    yield from _short_enough(turns[cut:])
