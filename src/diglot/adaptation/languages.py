"""Pass 1: learning a channel, and new languages, from clips that have only a language label."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count

import numpy as np

from diglot.adaptation import language_examples
from diglot.adaptation.language_examples import Lesson
from diglot.adaptation.language_fitting import FOLDS, HeldBack, folds_of
from diglot.errors import OptionError
from diglot.formats.clips import Clip, read_clips
from diglot.language import features, storage
from diglot.language.confidence import Flags
from diglot.language.ctc import CtcTokeniser
from diglot.language.knowledge import SCORERS, Knowledge
from diglot.language.scorers import Labels
from diglot.language.scores import Scores
from diglot.language.storage import Learned
from diglot.language.verdicts import Judge
from diglot.languages import base_language, language_name, language_tag, script_of
from diglot.pipeline.models import Models, Name
from diglot.pipeline.options import whisper_language
from diglot.whisper.model import Whisper

Progress = Callable[[float, float | None], None]  # clips done, and in all

_EMPHASES = (1.0, 3.0)  # the weights tried for new examples beside the earlier ones, which set λ


@dataclass(frozen=True, slots=True)
class Errors:
    """Shares of the held-back clips, or of their pieces if they are long."""

    count: int
    before: float
    after: float


@dataclass(frozen=True, slots=True)
class LanguagesReport:
    errors: Errors
    kept: bool  # the new models replaced the old
    by_language: Mapping[str, Errors]
    decoded_as: Mapping[str, str]  # for each enrolled language
    weights: Mapping[str, float]  # of the scorers in the fusion
    warnings: tuple[str, ...] = ()


def adapt_languages(
    data: Name | Sequence[Clip],
    profile: Name,
    *,
    model: Name | Models | None = None,
    decode_as: Mapping[str, str] | None = None,
    tokenisers: Sequence[str] = (),
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> LanguagesReport:
    """Learn from a table of clips, a folder for each language, or a list. The profile is made if need be.

    `decode_as` names the language that writes an enrolled one. `tokenisers` are CTC models to add.
    """
    listed = read_clips(data, ["language"], encoding) if isinstance(data, str | os.PathLike) else data
    clips = language_examples.chosen_clips(listed)
    seconds = language_examples.check_clips(clips)
    models = model if isinstance(model, Models) else Models.for_adapting(profile, model)
    whisper = models.with_profile(None).listeners().careful
    ctc = tuple(CtcTokeniser.named(name) for name in tokenisers)
    with models.updating(profile, "adapt languages") as update:
        old = storage.load(update.current.part(storage.PART, features.VERSION) if update.current else None)
        classes = {*old.classes, *(str(clip.language) for clip in clips)}
        named = _named_writers(decode_as or {}, classes, whisper)
        whisper.expect_much()
        if not old.examples:
            old = Learned(codebooks=language_examples.fit_codebooks(old.ears(whisper), clips), ctc=ctc)
        elif {one.identity for one in ctc} - {one.identity for one in old.ctc}:
            raise OptionError(
                f"{profile}: a tokeniser cannot join language models that exist; adapt a new profile"
            )
        done, tell = count(1), progress or (lambda done, total: None)
        lesson = language_examples.gather(
            old.ears(whisper), clips, seconds, lambda: tell(next(done), len(clips))
        )
        new, report = learn(old, lesson, whisper)
        if report.kept or named.keys() & old.decoded_as.keys():
            new = new if report.kept else old
            new = replace(
                new, decoded_as={tag: named.get(tag, other) for tag, other in new.decoded_as.items()}
            )
            error = report.errors.after if report.kept else report.errors.before
            storage.store(new, update, {"held_back_error": f"{error:.1%}"})
    return replace(report, decoded_as={**report.decoded_as, **named})


def learn(old: Learned, lesson: Lesson, whisper: Whisper) -> tuple[Learned, LanguagesReport]:
    """The models with the lesson merged in, and how they compare with the old on its held-back originals."""
    added = [
        replace(one, lesson=old.next_lesson) for one in language_examples.with_speakers(lesson, old.examples)
    ]
    classes = tuple(dict.fromkeys((*old.classes, *(one.language for one in added))))
    blank = old.blank(whisper, classes)
    folds, lonely = folds_of([*old.examples, *added])
    is_old = np.arange(len(folds)) < len(old.examples)
    before = HeldBack.of(blank, [*old.examples, *added], folds, is_old)
    judged = np.append(np.zeros(len(before.examples) - len(added), bool), lesson.originals)
    # A speaker who was not held back would teach the fusion to trust the scorers that know voices.
    fair = np.array([one.language not in lonely for one in before.examples])
    fair |= fair.mean() < 0.5
    trials = []
    for weight in _EMPHASES if old.examples else _EMPHASES[:1]:
        weighted = [replace(one, weight=weight) for one in added]
        held = HeldBack.of(
            replace(blank, maturity=1.0), [*old.examples, *weighted], folds, np.ones_like(is_old)
        )
        evidence = held.evidence([held.fit_fusion(fair & (held.folds != fold)) for fold in range(FOLDS)])
        trials.append((_Results.of(held, evidence, judged), held, evidence, weighted))
    after, held, evidence, weighted = min(trials, key=lambda trial: trial[0].loss)
    earlier = _Results.of(before, before.evidence([blank.fusion] * FOLDS), judged)
    new = replace(
        old.with_examples(weighted),
        fusion=held.fit_fusion(fair),
        gate=held.fit_gate(evidence, fair),
        maturity=1.0,
    )
    new = replace(new, decoded_as=_closest(blank.merged(new.examples)) | old.decoded_as)
    return new, LanguagesReport(
        _errors(earlier, after, np.ones(len(after.labels), bool)),
        (after.wrong.sum(), after.loss) < (earlier.wrong.sum(), earlier.loss),
        {classes[label]: _errors(earlier, after, after.labels == label) for label in np.unique(after.labels)},
        new.decoded_as,
        dict(zip(SCORERS, new.fusion.weights, strict=False)),
        (*lesson.left_out, *map(_one_voice, sorted(lonely & {one.language for one in added}))),
    )


@dataclass(frozen=True, slots=True)
class _Results:
    labels: Labels
    wrong: Flags
    loss: float

    @classmethod
    def of(cls, held: HeldBack, evidence: Scores, rows: Flags) -> "_Results":
        judge, labels = Judge(held.knowledge[0], held.knowledge[0].classes), held.labels[rows]
        chances = judge.chances(evidence[rows])[:, judge.columns]
        loss = -np.log(chances[np.arange(len(labels)), labels] + 1e-6).mean()
        return cls(labels, chances.argmax(axis=1) != labels, float(loss))


def _errors(before: _Results, after: _Results, rows: Flags) -> Errors:
    return Errors(int(rows.sum()), float(before.wrong[rows].mean()), float(after.wrong[rows].mean()))


def _closest(knowledge: Knowledge) -> dict[str, str]:
    """A dialect's own language, or else the one in its script that Whisper most takes it for."""
    closest, own, known = {}, knowledge.own, knowledge.known
    for tag, taken in compress(zip(knowledge.classes, own.taken_for, strict=True), own.enrolled):
        ranks = [(other == base_language(tag), script_of(other) == script_of(tag)) for other in known]
        closest[tag] = max(zip(ranks, taken, known, strict=True))[-1]
    return closest


def _named_writers(decode_as: Mapping[str, str], classes: set[str], whisper: Whisper) -> dict[str, str]:
    known = tuple(whisper.vocabulary.languages)
    named = {
        language_tag(tag): whisper_language(language_tag(other), known) for tag, other in decode_as.items()
    }
    for tag in named:
        if tag in known or tag not in classes:
            cause = (
                "the model writes it itself" if tag in known else "neither the clips nor the profile have it"
            )
            raise OptionError(f"{language_name(tag)} ({tag}) cannot be decoded as another language: {cause}")
    return named


def _one_voice(tag: str) -> str:
    return f"{language_name(tag)} ({tag}) has nearly one speaker: other voices will fare worse than these"
