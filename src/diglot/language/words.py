"""The language of each word, from the sound of its phrase and from its spelling, and the turns they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from diglot.language.chain import forward_backward
from diglot.language.labels import Labelled
from diglot.language.scores import Scores
from diglot.language.spelling import word_evidence
from diglot.language.switches import WEAK_BREAK

_BY_SOUND = 0.8  # natural log, for each word: what its phrase's language has over the others
_SWITCH = 0.01  # the chance of drawing the language anew, where the sound shows no switch
_LONE_S, _LONE_WORDS, _LONE_WORDS_S = 1.0, 2, 1.8  # a name or a loan: this short, or so few words
_PLAIN = 0.995  # one language throughout, this sure: the classifier is not worth loading
_PAUSE_S, _BLUR_S = 0.35, 0.5


@dataclass(frozen=True, slots=True)
class Written:
    text: str
    start: float
    end: float
    label: Labelled  # of its phrase


def word_languages(words: Sequence[Written]) -> list[tuple[str, Labelled]]:
    """For each of one party's words, its own language and the label of the turn that it belongs to."""
    doubted = [word.label for word in words if word.label.rival]
    languages = tuple(
        sorted({word.label.language for word in words} | {one.rival.language for one in doubted if one.rival})
    )
    if not doubted:
        return [(word.label.language, word.label) for word in words]
    plain = len({one.language for one in doubted}) == 1 and min(one.confidence for one in doubted) > _PLAIN
    evidence = np.zeros((len(words), len(languages)))
    for index, word in enumerate(words):
        others = np.array(languages) != word.label.language
        # Otherwise the language was given, or is written in the spelling of another.
        if word.label.rival and not word.label.enrolled:
            name = word.text.strip()[:1].isupper()
            evidence[index] = word_evidence(word.text, languages, name or plain) - _BY_SOUND * others
        else:
            evidence[index, others] = -np.inf
    posterior = forward_backward(
        evidence, _redraws(words), np.full(len(languages), 1 / len(languages))
    ).posterior
    own = [
        word.label
        if (language := languages[row.argmax()]) == word.label.language
        else Labelled(
            word.label.phrase, language, float(row.max()), word.label.decoded_as, speaker=word.label.speaker
        )
        for word, row in zip(words, posterior, strict=True)
    ]
    return list(zip((label.language for label in own), _turn_labels(words, own), strict=True))


def _redraws(words: Sequence[Written]) -> Scores:
    """A switch that no break marks is known only to within a word or two."""
    starts, chances = np.array([word.start for word in words]), np.full(len(words), _SWITCH)
    for index, (word, following) in enumerate(pairwise(words), 1):
        if word.label.language != following.label.language:
            if following.label.phrase.after_break < WEAK_BREAK and not _parted(word, following):
                chances = np.maximum(chances, np.exp(-np.abs(starts - following.start) / _BLUR_S))
            chances[index] = 1.0
    return chances


def _turn_labels(words: Sequence[Written], own: list[Labelled]) -> list[Labelled]:
    """A lone word or two starts no turn: it stays with its phrase, or with the speech around it."""
    labels = list(own)
    for first, last in _lone_runs(words, labels):
        labels[first:last] = [word.label for word in words[first:last]]
    for first, last in _lone_runs(words, labels):
        if (
            0 < first < last < len(words)
            and labels[first - 1].language == labels[last].language
            and not any(_parted(words[edge - 1], words[edge]) for edge in (first, last))
        ):
            labels[first:last] = [
                replace(labels[first - 1], phrase=label.phrase) for label in labels[first:last]
            ]
    return labels


def _lone_runs(words: Sequence[Written], labels: Sequence[Labelled]) -> list[tuple[int, int]]:
    lengths = [len(list(run)) for _, run in groupby(label.language for label in labels)]
    return [
        (first, last)
        for first, last in pairwise([0, *np.cumsum(lengths).tolist()])
        if words[last - 1].end - words[first].start
        < (_LONE_WORDS_S if last - first <= _LONE_WORDS else _LONE_S)
    ]


def _parted(word: Written, following: Written) -> bool:
    return following.start - word.end > _PAUSE_S or word.label.speaker != following.label.speaker
