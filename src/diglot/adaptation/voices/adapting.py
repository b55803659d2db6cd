"""`adapt_voices`: read, screen, enrol, fit, and store what helps."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from diglot.adaptation.voices.enrolling import LEAST_S, enrol
from diglot.adaptation.voices.grouping import groups_of, seconds_of
from diglot.adaptation.voices.ladder import LADDER
from diglot.adaptation.voices.learner import require_torch
from diglot.adaptation.voices.report import LeftOut, VoicesReport
from diglot.adaptation.voices.samples import Sample, read_samples
from diglot.adaptation.voices.screening import screened
from diglot.adaptation.voices.sets import Contest, Watcher, steps_for
from diglot.adaptation.voices.sources import Data, rows_of
from diglot.errors import DataError
from diglot.pipeline.models import Models, Name
from diglot.pipeline.options import Options, Progress
from diglot.pipeline.transcriber import Transcriber
from diglot.profile import Update
from diglot.speakers.cast import PART, VERSION, Cast
from diglot.whisper.cache import cache_folder

Item = TypeVar("Item")

_SCREENING_SHARE = 0.1  # of the work, roughly
_LISTED = 3
_CHANGE = "adapt voices"


def adapt_voices(
    data: Data,
    profile: Name,
    *,
    model: Name | Models | None = None,
    languages: Sequence[str] = (),
    clean: bool = False,
    enrol_only: bool = False,
    encoding: str = "utf-8",
    progress: Progress | None = None,
    watch: Watcher | None = None,
) -> VoicesReport:
    """Enrol the speakers and classes of `data` in a profile, and fit sets of adapters where there is text.

    `data` is a table, a folder with a folder for each speaker, a transcript, a `Clip`, or a list of these.
    `languages` are the candidates for clips that name none. `clean` keeps to the turns of transcripts that
    are not marked as spontaneous, noisy or by phone. The same call resumes one that was interrupted.
    """
    models = model if isinstance(model, Models) else Models.for_adapting(profile, model)
    options, tell, left_out = Options(languages), progress or (lambda done, total: None), list[LeftOut]()
    rows = _sorted_out(rows_of(data, clean, encoding), left_out)
    if enrol_only:
        rows = [replace(row, clip=replace(row.clip, text=None)) for row in rows]
    if any(row.clip.text for row in rows):
        require_torch()
    samples = _sorted_out(read_samples(rows), left_out)
    if any(sample.clip.text for sample in samples):
        done = _counter(tell, 0.0, _SCREENING_SHARE, seconds_of(samples))
        samples = _sorted_out(screened(Transcriber(models), samples, options, done), left_out)
    enrolment = enrol(samples)
    left_out += enrolment.left_out
    learned = Cast(enrolment.voices, enrolment.classes)
    report = VoicesReport(enrolment.seconds, enrolment.class_sizes, (), (), None, None, False)
    if groups := groups_of(texts := [sample for sample in samples if sample.clip.text], enrolment):
        stepped = _counter(tell, _SCREENING_SHARE, 1.0, steps_for(groups))
        contest = Contest(
            models.whisper.safe,
            _current(models, profile),
            enrolment,
            _checkpoints(profile),
            lambda: stepped(1),
        )
        sets = tuple(contest.run(groups, watch))
        before, after = contest.error_rates(groups[0])
        report = replace(report, sets=sets, before=before, after=after)
        learned = replace(learned, served=contest.served, sets=contest.sets)
    elif texts:
        left_out.append(_too_little(texts))
    if not (groups or enrolment.seconds or enrolment.classes):
        raise _nothing_to_learn(left_out)
    if kept := bool(enrolment.seconds or enrolment.classes or learned.served):
        _store(models, profile, learned)
    shutil.rmtree(_checkpoints(profile), ignore_errors=True)
    tell(1.0, 1.0)
    return replace(report, left_out=tuple(dict.fromkeys(left_out)), kept=kept)


def _sorted_out(found: Iterable[Item | LeftOut], left_out: list[LeftOut]) -> list[Item]:
    kept = []
    for item in found:
        if isinstance(item, LeftOut):
            left_out.append(item)
        else:
            kept.append(item)
    return kept


def _counter(tell: Progress, first: float, last: float, total: float) -> Callable[[float], None]:
    """Moves the progress from `first` to `last` as amounts add up to `total`."""
    done = 0.0

    def add(amount: float) -> None:
        nonlocal done
        done += amount
        tell(first + (last - first) * min(1.0, done / total), 1.0)

    return add


def _checkpoints(profile: Name) -> Path:
    return cache_folder() / "adapting" / hashlib.sha256(os.fsencode(Path(profile).resolve())).hexdigest()[:16]


def _too_little(texts: Sequence[Sample]) -> LeftOut:
    reason = (
        f"{seconds_of(texts):.0f} s of speech with text are too few for adapters: "
        f"it takes {LADDER[0].least_s:.0f} s to learn from, and other clips to hold back"
    )
    return LeftOut(f"{texts[0].clip.origin}{' and later ones' * (len(texts) > 1)}", reason)


def _nothing_to_learn(left_out: Sequence[LeftOut]) -> DataError:
    causes = [f"{one.origin}: {one.reason}" for one in left_out[:_LISTED]]
    causes += [f"and {len(left_out) - _LISTED} more"] * (len(left_out) > _LISTED)
    usual = f"clips need a text, a class, or a speaker who has {LEAST_S:.0f} s of them"
    return DataError(f"nothing to learn from: {'; '.join(causes) or usual}")


def _current(models: Models, profile: Name) -> Cast:
    """An update that changes nothing, so that a profile that cannot be written fails before the fitting."""
    with models.updating(profile, _CHANGE) as update:
        return _cast_of(update)


def _cast_of(update: Update) -> Cast:
    return Cast.load(update.current.part(PART, VERSION) if update.current else None)


def _store(models: Models, profile: Name, learned: Cast) -> None:
    with models.updating(profile, _CHANGE) as update:
        cast = _cast_of(update).updated(learned)
        cast.save(update.stage(PART, VERSION, cast.summary()))
