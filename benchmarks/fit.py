"""Fit the few numbers that diglot ships, on the tuning shows alone, and print them.

python -m benchmarks.fit [--models small large-v3-turbo]
"""

import argparse
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.shows import tuning_shows
from diglot.audio import open_audio
from diglot.audio.breaks import candidates
from diglot.audio.phrases import Cutter, Phrase, sound_of, speech_runs
from diglot.audio.speech import HOP_S, Passage, passages
from diglot.language.chain import forward_backward
from diglot.language.listeners import QUICK_SILENCE_S
from diglot.language.scores import Calibration, language_scores
from diglot.language.voices import Voice, change_features, speaker_changes
from diglot.whisper.model import Whisper

# Close relatives that a show does not hold, so that they too must be told apart.
DECOYS = {"actors": ["sk", "pl"], "german": ["nl", "en"], "romance": ["gl", "ca"]}
NEAR_S = 0.25
UNSURE = 0.995
# The listeners are calibrated without their shortcuts, whose correction has heard these clips. The exact
# encoder needs this much silence to hear as well as the corrected one does with less.
EXACT_SILENCE_S = 2.0


@dataclass
class Example:
    passage: Passage
    sentences: list[dict[str, str]]
    languages: list[str]

    def phrases(self) -> tuple[list[Phrase], list[dict[str, str]]]:
        """The phrases, and the sentence that each overlaps most."""

        def overlap(phrase, sentence):
            return min(float(sentence["end"]), phrase.last * HOP_S) - max(
                float(sentence["start"]), phrase.first * HOP_S
            )

        phrases = Cutter(self.passage).phrases(speech_runs(self.passage))
        return phrases, [max(self.sentences, key=lambda s: overlap(phrase, s)) for phrase in phrases]

    def voices(self, phrases):
        return [Voice.of(sound_of(self.passage, one)) for one in phrases], [
            one.after_break for one in phrases
        ]


def logistic(pairs) -> list[float]:
    features, labels = (np.concatenate(part) for part in zip(*pairs, strict=True))

    def loss(weights):
        return (
            np.logaddexp(0, np.where(labels, -1, 1) * (features @ weights)).sum() + 0.05 * weights @ weights
        )

    return minimize(loss, np.zeros(features.shape[1])).x.round(2).tolist()


def sentence_ends(example: Example, kind: int):
    """A kind of candidate break's features, and which is the longest dip at each end of a sentence."""
    found = candidates(example.passage.samples[0], example.passage.speech[0])[kind]
    labels, times = np.zeros(len(found.hops), bool), found.hops * HOP_S
    for before, after in pairwise(example.sentences):
        near = np.flatnonzero(
            (times > float(before["end"]) - NEAR_S) & (times < float(after["start"]) + NEAR_S)
        )
        if len(near):
            labels[near[found.features[near, 1].argmax()]] = True
    return found.features, labels


def new_speakers(example: Example):
    phrases, sentences = example.phrases()
    labels = [before["speaker"] != after["speaker"] for before, after in pairwise(sentences)]
    return change_features(*example.voices(phrases)), labels


class Task:
    """One show's phrases, with the scores of the listeners so far."""

    def __init__(self, example: Example, all_languages: list[str]) -> None:
        self.phrases, sentences = example.phrases()
        self.example, self.all_languages = example, all_languages
        self.columns = [all_languages.index(language) for language in example.languages]
        self.truth = [example.languages.index(sentence["language"]) for sentence in sentences]
        self.seconds = np.array([phrase.seconds for phrase in self.phrases])
        self.redraw = 0.9 * speaker_changes(*example.voices(self.phrases))

    def scores(self, model: Whisper, silence_s: float, chosen=None):
        chosen = np.ones(len(self.phrases), bool) if chosen is None else chosen
        scores = np.zeros((len(self.phrases), len(self.all_languages)))
        sounds = [sound_of(self.example.passage, self.phrases[index]) for index in np.flatnonzero(chosen)]
        scores[chosen] = language_scores(model, sounds, silence_s)
        return scores

    def posterior(self, evidence):
        shares = np.full(len(self.columns), 1 / len(self.columns))
        return forward_backward(evidence[:, self.columns], self.redraw, shares).posterior

    def loss(self, evidence) -> float:
        return -self.seconds @ np.log(self.posterior(evidence)[np.arange(len(self.truth)), self.truth] + 1e-4)


def calibrate(tasks: list[Task], models: int, evidence) -> Calibration:
    """`evidence(calibration, index)` is that of task number `index`."""

    def calibration(x):
        return Calibration(tuple(x[:models]), tuple(x[models:-1]), x[-1])

    def loss(x):
        return sum(task.loss(evidence(calibration(x), index)) for index, task in enumerate(tasks)) / 1000

    result = minimize(loss, [0.8 / models] * models + [0.1] * models + [1.0], options={"maxiter": 25})
    print(f"  loss {result.fun:.4f}")
    return calibration(result.x.round(2).tolist())


def fit_listeners(examples: list[Example], names: list[str]) -> None:
    base = Whisper("base")
    tasks = [Task(example, list(base.vocabulary.languages)) for example in examples]
    quick = [task.scores(base, QUICK_SILENCE_S) for task in tasks]
    alone = calibrate(tasks, 1, lambda c, i: c.evidence([quick[i]], tasks[i].seconds))
    print("base:", alone)
    first = [alone.evidence([scores], task.seconds) for task, scores in zip(tasks, quick, strict=True)]
    unsure = [
        task.posterior(evidence).max(axis=1) < UNSURE for task, evidence in zip(tasks, first, strict=True)
    ]
    for name in names:
        model = Whisper(name)
        careful = [
            task.scores(model, EXACT_SILENCE_S, chosen) for task, chosen in zip(tasks, unsure, strict=True)
        ]

        def evidence(c, i, careful=careful):
            return np.where(
                unsure[i][:, None], c.evidence([quick[i], careful[i]], tasks[i].seconds), first[i]
            )

        print(f"base and {name}:", calibrate(tasks, 2, evidence))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", default=["small", "large-v3-turbo"])
    names = parser.parse_args().models
    examples = []
    with tempfile.TemporaryDirectory() as folder:
        for show in tuning_shows(Path(folder)):
            with open_audio(show.audio) as recording:
                (passage,) = passages(recording.blocks())
            examples.append(Example(passage, show.sentences, show.languages + DECOYS.get(show.name, [])))
    paused = examples[:-1]  # the last show has no pauses
    print("dips:", logistic(sentence_ends(example, 0) for example in paused))
    print("changes of voice:", logistic(sentence_ends(example, 1) for example in examples))
    print("changes of speaker:", logistic(map(new_speakers, paused)))
    if names:
        fit_listeners(paused, names)


if __name__ == "__main__":
    main()
