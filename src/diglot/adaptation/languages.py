"""Pass 1: learning a channel, and new languages, from clips that have only a language label."""

import os
from collections.abc import Mapping, Sequence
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
from diglot.language.scores import Scores
from diglot.language.storage import Learned
from diglot.language.verdicts import Judge
from diglot.languages import base_language, language_name, language_tag, script_of
from diglot.pipeline.models import Models, Name
from diglot.pipeline.options import Progress, whisper_language
from diglot.whisper.model import Whisper

_EMPHASES = (1.0, 3.0)  # the weights tried for new examples beside the earlier ones, which set λ
_SPOILT = 3.0  # standard deviations of harm to the earlier examples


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
    named = language_examples.with_speakers(lesson, old.examples)
    added = [replace(one, lesson=old.next_lesson) for one in named]
    blank = old.blank(whisper, tuple(dict.fromkeys((*old.classes, *(one.language for one in added)))))
    folds, lonely = folds_of([*old.examples, *added])
    source = HeldBack.of(blank, [*old.examples, *added], folds, np.arange(len(folds)) < len(old.examples))
    before = _Results(source, source.evidence([blank.fusion] * FOLDS))
    is_new = np.arange(len(source.examples)) >= len(source.examples) - len(added)
    # A speaker who was not held back would teach the fusion to trust the scorers that know voices.
    fair = np.array([one.language not in lonely for one in source.examples])
    fair |= fair.mean() < 0.5

    def trial(weight: float) -> _Results:
        examples = [*old.examples, *(replace(one, weight=weight) for one in added)]
        held = HeldBack.of(replace(blank, maturity=1.0), examples, folds, np.ones(len(folds), bool))
        return _Results(
            held, held.evidence([held.fit_fusion(fair & (held.folds != n)) for n in range(FOLDS)])
        )

    after = min(map(trial, _EMPHASES if old.examples else _EMPHASES[:1]), key=lambda one: one.loss(is_new))
    new = replace(
        old.with_examples(after.held.examples[-len(added) :]),
        fusion=after.held.fit_fusion(fair),
        gate=after.held.fit_gate(after.evidence, fair),
        maturity=1.0,
    )
    new = replace(new, decoded_as=_closest(blank.merged(new.examples)) | old.decoded_as)
    originals, labels = np.append(is_new[: -len(added)], lesson.originals), source.labels
    was, now = before.wrong(), after.wrong()
    better = _gain(was, now, originals) >= 1 or (
        _gain(was, now, originals) >= 0 and _gain(was, now, is_new) >= 1
    )
    among = len(old.classes) or None
    spoilt = _gain(before.wrong(among), after.wrong(among), ~is_new) < -_SPOILT

    def errors(rows: Flags) -> Errors:
        return Errors(int(rows.sum()), float(was[rows].mean()), float(now[rows].mean()))

    return new, LanguagesReport(
        errors(originals),
        better and not spoilt,
        {blank.classes[label]: errors(originals & (labels == label)) for label in np.unique(labels[is_new])},
        new.decoded_as,
        dict(zip(SCORERS, new.fusion.weights, strict=False)),
        (*lesson.left_out, *map(_one_voice, sorted(lonely & {one.language for one in added}))),
    )


class _Results:
    def __init__(self, held: HeldBack, evidence: Scores) -> None:
        self.held, self.evidence, self._labels = held, evidence, held.labels
        judge = Judge(held.knowledge[0], held.knowledge[0].classes)
        self._chances = judge.chances(evidence)[:, judge.columns]

    def wrong(self, among_first: int | None = None) -> Flags:
        return np.asarray(self._chances[:, :among_first].argmax(axis=1) != self._labels)

    def loss(self, rows: Flags) -> float:
        return -float(np.log(self._chances[rows, self._labels[rows]] + 1e-6).mean())


def _gain(wrong_before: Flags, wrong_after: Flags, rows: Flags) -> float:
    """Errors mended less errors made, in standard deviations of what chance would give."""
    changes = wrong_before[rows].astype(int) - wrong_after[rows]
    return float(changes.sum() / max(1, int(np.count_nonzero(changes))) ** 0.5)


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
