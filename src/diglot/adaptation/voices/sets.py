"""Climbing the ladder for each group, and keeping the sets that win on held-back speech."""

import math
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from diglot.adaptation.voices.enrolling import Enrolment
from diglot.adaptation.voices.grouping import Group, Panel
from diglot.adaptation.voices.judging import Hearers, Judge, words_of
from diglot.adaptation.voices.ladder import LADDER, REFINING, Stage
from diglot.adaptation.voices.learner import new_trainer
from diglot.adaptation.voices.report import Rung, SetReport, Verdict
from diglot.adaptation.voices.samples import Sample
from diglot.speakers.cast import Audience, Cast, Identity
from diglot.whisper.model import Floats, Whisper

_RUNG_GAIN = 0.002  # the least relative fall in the loss that counts
_SET_GAIN = 0.01  # a set also costs time, since its speakers get windows of their own

Watcher = Callable[[str, Stage, Whisper], None]  # told of a group's model after each rung, kept or not


def steps_for(groups: Sequence[Group]) -> int:
    universal, *others = groups
    climbed = sum(stage.steps(universal.seconds) for stage in LADDER if universal.seconds >= stage.least_s)
    return climbed + sum(REFINING.steps(group.seconds) for group in others)


class Contest:
    """`served` and `sets` hold what has won so far. It must beat whatever served its speakers before."""

    def __init__(
        self, plain: Whisper, cast: Cast, enrolment: Enrolment, folder: Path, stepped: Callable[[], None]
    ) -> None:
        self.served: dict[Audience, str] = {}
        self.sets: dict[str, dict[str, Floats]] = {}
        self._plain, self._cast, self._speaker_of = plain, cast, enrolment.speaker_of
        self._folder, self._stepped = folder, stepped
        self._models = {name: plain.adapted(tensors) for name, tensors in cast.sets.items()}
        self._trainer, self._judge = new_trainer(plain), Judge()

    def run(self, groups: Sequence[Group], watch: Watcher | None = None) -> list[SetReport]:
        reports, universal = [], self._plain
        for group in groups:
            first = group is groups[0]
            model, rungs = self._climb(group, universal, LADDER if first else [REFINING], watch)
            verdicts = self._try(model, group.panels) if model is not universal else []
            reports.append(SetReport(group.name, round(group.seconds, 1), tuple(rungs), tuple(verdicts)))
            universal = model if first else universal
        return reports

    def error_rates(self, group: Group) -> tuple[float, float]:
        """On the group's held-back speech, with the profile as it was and as it will be."""
        words = sum(len(words_of(sample)) for sample in group.held)
        before, after = (
            sum(self._judge.errors(self._hearers(panel, served), panel.samples) for panel in group.panels)
            for served in ({}, self.served)
        )
        return before / words, after / words

    def _climb(
        self, group: Group, model: Whisper, stages: Sequence[Stage], watch: Watcher | None
    ) -> tuple[Whisper, list[Rung]]:
        rungs, utterances = [], [sample.utterance for sample in group.training]
        for stage in stages:
            if group.seconds < stage.least_s:
                rungs.append(Rung(stage.name, None, None, False))
                continue
            higher = model.adapted(self._trainer.fit(model, stage, utterances, self._folder, self._stepped))
            before, after = (self._judge.loss(_only(one), group.held) for one in (model, higher))
            rungs.append(Rung(stage.name, before, after, after < (1 - _RUNG_GAIN) * before))
            model = higher if rungs[-1].kept else model
            if watch:
                watch(group.name, stage, higher)
        return model, rungs

    def _try(self, model: Whisper, panels: Sequence[Panel]) -> list[Verdict]:
        name, verdicts = f"set-{secrets.token_hex(4)}", [self._verdict(model, panel) for panel in panels]
        for panel, verdict in zip(panels, verdicts, strict=True):
            if verdict.kept:
                self.served |= dict.fromkeys(panel.audiences, name)
                self.sets[name], self._models[name] = dict(model.adapters), model
        return verdicts

    def _verdict(self, model: Whisper, panel: Panel) -> Verdict:
        rivals = self._hearers(panel, self.served), _only(model)
        loss_before, loss_after = (self._judge.loss(hearers, panel.samples) for hearers in rivals)
        before, after = (self._judge.errors(hearers, panel.samples) for hearers in rivals)
        # A few minutes hold too few errors to show a gain, so they only veto, by a rise beyond chance.
        kept = loss_after < (1 - _SET_GAIN) * loss_before and after <= before + math.sqrt(before) / 2
        language, words = panel.samples[0].clip.language or "", sum(map(len, map(words_of, panel.samples)))
        return Verdict(language, panel.strangers, words, before, after, loss_before, loss_after, kept)

    def _hearers(self, panel: Panel, served: dict[Audience, str]) -> Hearers:
        cast = replace(self._cast, served={**self._cast.served, **served})

        def model_for(sample: Sample) -> Whisper:
            who = Identity(
                None, sample.clip.voice_class, None if panel.strangers else self._speaker_of[sample]
            )
            chosen = cast.set_for(who, sample.clip.language or "")
            return self._models[chosen] if chosen else self._plain

        return model_for


def _only(model: Whisper) -> Hearers:
    return lambda sample: model
