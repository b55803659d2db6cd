"""Topics and styles for turns, from how well each mixture predicted them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from diglot.text.conditions import Condition, Style
from diglot.text.turns import Tag, Turn

Scores = Mapping[Condition, float]  # a turn's log-probability under each mixture of its language

_EVIDENCE = 0.5  # words are not independent, and some were misheard
_MOST_EVIDENCE = 5.0  # of one turn, so that an aside does not make a block
_STYLE_CHANGE = 0.2


def tags(turns: Sequence[Turn], scores: Sequence[Scores]) -> list[Tag]:
    """For turns in order of time. Topics come in blocks; the style may change with any turn.

    A turn in a language with no topics takes that of the block around it. What the user gave stands.
    """
    topics = list(dict.fromkeys(condition.topic for own in scores for condition in own))
    evidence = [_best_by({each: each.topic for each in own}, own, topics) for own in scores]
    found = [
        turn.given.topic or (topics[index] if topics else None)
        for turn, index in zip(turns, _path(evidence, [turn.after_break for turn in turns]), strict=True)
    ]
    styles = _styles(found, scores)
    return [
        Tag(topic, turn.given.style or style) for turn, topic, style in zip(turns, found, styles, strict=True)
    ]


def _styles(topics: Sequence[str | None], scores: Sequence[Scores]) -> list[Style | None]:
    """Among the mixtures of each turn's topic."""
    rivals = [
        {each: each.style for each in own if each.topic == topic} or {each: each.style for each in own}
        for own, topic in zip(scores, topics, strict=True)
    ]
    styles = list(dict.fromkeys(style for own in rivals for style in own.values()))
    evidence = [_best_by(labels, own, styles) for labels, own in zip(rivals, scores, strict=True)]
    path = _path(evidence, [_STYLE_CHANGE] * len(scores))
    return [
        styles[index] if own and styles[index] in own.values() else next(iter(own.values()), None)
        for index, own in zip(path, rivals, strict=True)
    ]


def _best_by(
    labels: Mapping[Condition, str | None], scores: Scores, values: Sequence[str | None]
) -> list[float]:
    """The evidence for each value of a label. A turn says nothing against one that its language lacks."""
    best: dict[str | None, float] = {}
    for condition, value in labels.items():
        best[value] = max(best.get(value, -math.inf), scores[condition])
    if not any(best):
        return [0.0] * len(values)
    top = max(best.values())
    return [
        max(-_MOST_EVIDENCE, _EVIDENCE * (best[value] - top)) if value in best else -1.0 for value in values
    ]


def _path(evidence: Sequence[Sequence[float]], changes: Sequence[float]) -> list[int]:
    """The likeliest states of a chain that may start afresh, with these chances, before each step."""
    count = len(evidence[0]) if evidence else 0
    if count < 2:
        return [0] * len(evidence)
    best, came_from = np.zeros(count), []
    for row, change in zip(evidence, changes, strict=True):
        staying, moving = best + math.log(1 - change + change / count), best.max() + math.log(change / count)
        came_from.append(np.where(staying >= moving, np.arange(count), best.argmax()))
        best = np.maximum(staying, moving) + row
    path = [int(best.argmax())]
    for origins in came_from[:0:-1]:
        path.append(int(origins[path[-1]]))
    return path[::-1]
