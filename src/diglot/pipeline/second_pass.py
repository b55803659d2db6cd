"""The second pass: a speaker's sure turns adapt the model to them, and their unsure ones are read again."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np

from diglot.audio.phrases import Phrase, sound_of, trimmed
from diglot.audio.speech import Passage
from diglot.language.labels import Labelled
from diglot.pipeline.recognition import ModelFor, Spoken
from diglot.pipeline.segments import sentences
from diglot.speakers.options import Learner
from diglot.speakers.utterances import Utterance
from diglot.whisper.model import Whisper

Write = Callable[[Sequence[Labelled], ModelFor], list[Spoken]]

_SURE = -0.3  # a mean log-probability per token
_LEAST_SURE_S = 20.0  # less teaches nothing
_LEAST_LENGTH = 0.8  # of the first reading: leaving out the hard words would raise the confidence


def second_pass(
    passage: Passage, spoken: list[Spoken], model_for: ModelFor, learner: Learner, write: Write
) -> list[Spoken]:
    """A new reading of a sentence replaces the first if the model is surer of it and it is not cut short."""
    by_voice: dict[tuple[str | None, str], list[list[Spoken]]] = defaultdict(list)
    for sentence in _sentences(spoken):
        by_voice[sentence[0].label.speaker, sentence[0].label.decoded_as].append(sentence)
    models: dict[Phrase, Whisper] = {}
    doubts = []
    for own in by_voice.values():
        sure = [_utterance(passage, sentence) for sentence in own if _confidence(sentence) >= _SURE]
        unsure = [sentence for sentence in own if _confidence(sentence) < _SURE]
        if unsure and sum(utterance.seconds for utterance in sure) >= _LEAST_SURE_S:
            learned = learner.learn(model_for(own[0][0].label), sure)
            models |= {item.label.phrase: learned for sentence in unsure for item in sentence}
            doubts += unsure
    labels = [item.label for sentence in doubts for item in sentence]
    again = {item.label.phrase: item for item in write(labels, lambda label: models[label.phrase])}
    for old in doubts:
        new = [again[item.label.phrase] for item in old]
        if len(_text(new)) < _LEAST_LENGTH * len(_text(old)) or _confidence(new) <= _confidence(old):
            again |= {item.label.phrase: item for item in old}
    return [again.get(item.label.phrase, item) for item in spoken]


def _sentences(spoken: Sequence[Spoken]) -> Iterator[list[Spoken]]:
    """Runs of whole phrases, by one speaker in one language, that end where a sentence does."""
    worded = (item for item in spoken if item.words)
    for _, run in groupby(worded, lambda item: (item.label.speaker, item.label.decoded_as)):
        sentence: list[Spoken] = []
        for part in sentences([(word, item) for item in run for word in item.words]):
            sentence += [item for word, item in part if word is item.words[0]]
            if part[-1][0] is part[-1][1].words[-1]:
                yield sentence
                sentence = []


def _confidence(sentence: Sequence[Spoken]) -> float:
    return float(np.mean([value for item in sentence for word in item.words for value in word.log_probs]))


def _text(sentence: Sequence[Spoken]) -> str:
    return "".join(word.text for item in sentence for word in item.words).strip()


def _utterance(passage: Passage, sentence: Sequence[Spoken]) -> Utterance:
    sound = sound_of(passage, *(trimmed(passage, item.label.phrase) for item in sentence))
    return Utterance(sound, _text(sentence), sentence[0].label.decoded_as)
