"""Learning a user's words and topics from text, into a profile."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

from diglot.adaptation import text_sources
from diglot.adaptation.text_tuning import Sample, Tuning, sample_of, tune
from diglot.errors import DataError, OptionError
from diglot.formats.clips import Clip, read_clips
from diglot.languages import base_language
from diglot.pipeline.models import Models, Name
from diglot.pipeline.options import Progress, language_tags
from diglot.text import library
from diglot.text.building import Fit, build
from diglot.text.conditions import Condition, Source, Style
from diglot.text.folding import sentences
from diglot.text.options import Recipe
from diglot.text.pieces import Pieces
from diglot.whisper.checkpoint import find_checkpoint
from diglot.whisper.vocabulary import Vocabulary

_HELD_EVERY = 10


@dataclass(frozen=True, slots=True)
class TextReport:
    """`before` and `after` are the shares of the new text's words that the profile does not know.

    They are measured on every tenth sentence, as if it had been held back.
    """

    mixtures: Sequence[Fit]  # the universal one first
    tunings: Sequence[Tuning]
    before: float | None
    after: float | None
    kept: bool  # False if the profile had all this already
    warnings: tuple[str, ...] = ()


def adapt_text(
    data: Name | Sequence[Name] | Sequence[Clip],
    profile: Name,
    *,
    model: Name | Models | None = None,
    languages: Sequence[str] = (),
    topic: str | None = None,
    style: str | None = None,
    tune_on: Name | Sequence[Clip] | None = None,
    recipe: Recipe | None = None,
    forget: bool = False,
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> TextReport:
    """Add files, or what is said in clips, to a profile's text, and build its mixtures again.

    `tune_on` is transcribed audio, as a table or a list, on which to choose the weight of the fusion.
    `recipe` defaults to the profile's. With `forget`, the new text replaces all the earlier.
    """
    labels = _labels(languages, topic, style)
    new, samples = _read(data, labels, encoding), _samples(tune_on, labels, encoding)
    models = model if isinstance(model, Models) else Models.for_adapting(profile, model)
    pieces = Pieces(Vocabulary(find_checkpoint(models.name).folder))

    def tell(step: int, share: float) -> None:
        if progress:
            progress(step + share, 1 + len(samples))

    with models.updating(profile, "adapt text") as update:
        folder = update.current.part(library.PART, library.VERSION) if update.current and not forget else None
        old, old_recipe, old_weights = library.load_sources(folder) if folder else ([], Recipe(), {})
        sources, recipe = _joined(old, new), recipe or old_recipe
        built, fits = build(sources, recipe, pieces, partial(tell, 0))
        tunings, warnings = _tuned(models, sources, recipe, pieces, samples, tell)
        weights = old_weights | {base_language(each.language): each.weight for each in tunings}
        same = (_identities(sources), recipe, weights) == (_identities(old), old_recipe, old_weights)
        if not same:
            staged = update.stage(library.PART, library.VERSION, _summary(sources, built, weights))
            library.save(staged, replace(built, weights=weights), sources, recipe)
    warnings += _merges(new, built)
    return TextReport(fits, tunings, *_unknown_shares(old, new), not same, tuple(warnings))


def _labels(languages: Sequence[str], topic: str | None, style: str | None) -> Condition:
    styles: tuple[Style, ...] = get_args(Style)
    chosen = next((name for name in styles if name == (style or "").strip().lower()), None)
    if style and not chosen:
        raise OptionError(f"the style must be {' or '.join(styles)}, not {style!r}")
    return Condition(tuple(sorted(language_tags(languages))), " ".join((topic or "").split()) or None, chosen)


def _read(data: Name | Sequence[Name] | Sequence[Clip], labels: Condition, encoding: str) -> list[Source]:
    items: Sequence[Name | Clip] = [data] if isinstance(data, str | os.PathLike) else data
    found = text_sources.clip_sources([item for item in items if isinstance(item, Clip)], labels)
    if items and not found and all(isinstance(item, Clip) for item in items):
        raise DataError("none of the clips has both a language and some text")
    for path in dict.fromkeys(Path(item) for item in items if not isinstance(item, Clip)):
        found += text_sources.read_sources(path, labels, encoding)
        _check_size(found)
    return found


def _samples(table: Name | Sequence[Clip] | None, labels: Condition, encoding: str) -> list[Sample]:
    clips = read_clips(table, ["text"], encoding) if isinstance(table, str | os.PathLike) else table or ()
    by_language = defaultdict(list)
    for clip in clips:
        if not clip.language and len(labels.languages) != 1:
            raise DataError(
                f"{clip.origin or clip.path}: no language; add that column, or give one --language"
            )
        if sentences(clip.text or ""):
            by_language[clip.language or labels.languages[0]].append(clip)
    return [sample_of(language, own) for language, own in by_language.items()]


def _joined(old: Sequence[Source], new: Sequence[Source]) -> list[Source]:
    """Text that the profile has already takes its new labels. Topics keep their first spelling."""
    by_content = {_content(source): source for source in (*old, *new)}
    if not by_content:
        raise DataError("there is no text to learn from; name a file")
    topics = {own.casefold(): own for each in reversed([*old, *new]) if (own := each.condition.topic)}
    sources = [
        replace(
            each, condition=replace(each.condition, topic=topics.get((each.condition.topic or "").casefold()))
        )
        for each in by_content.values()
    ]
    _check_size(sources)
    return sources


def _content(source: Source) -> str | bytes:
    if not source.model:
        return source.text
    return source.model.model.log_probs.tobytes() + source.model.vocabulary.entries.letters.tobytes()


def _identities(sources: Sequence[Source]) -> list[tuple[Condition, str | bytes]]:
    return [(source.condition, _content(source)) for source in sources]


def _check_size(sources: Sequence[Source]) -> None:
    if sum(len(source.text) for source in sources) > text_sources.MOST_BYTES:
        raise DataError(
            f"a profile holds at most {text_sources.MOST_BYTES >> 20} MB of text; "
            "keep the part that matters with `diglot lm filter`"
        )


def _tuned(
    models: Models,
    sources: Sequence[Source],
    recipe: Recipe,
    pieces: Pieces,
    samples: Sequence[Sample],
    progress: Callable[[int, float], None],
) -> tuple[list[Tuning], list[str]]:
    """Text that held the clips' own sentences would seem to deserve far more weight than it does."""
    if not samples:
        return [], []
    fair = text_sources.without_sentences_of(
        sources, (clip.text or "" for each in samples for clip in each.clips)
    )
    trial = build(fair, recipe, pieces, lambda share: None)[0] if fair else None
    tunings, warnings = [], []
    for number, sample in enumerate(samples):
        if trial and trial.of_language(sample.language):
            tunings.append(tune(models, trial, sample, partial(progress, 1 + number)))
        else:
            warnings.append(
                f"{sample.language}: not tuned, as the profile has no text in it but the clips' own"
            )
    if tunings and any(source.model for source in sources):
        warnings.append(
            "if a model that you gave was trained on the clips' sentences, the weight is too high"
        )
    return tunings, warnings


def _merges(new: Sequence[Source], built: library.Library) -> list[str]:
    have = {str(mixture.condition).casefold() for mixture in built.mixtures}
    lost = dict.fromkeys(str(each.condition) for each in new if str(each.condition).casefold() not in have)
    return (
        [f"too little text for a mixture of their own, so merged with others: {'; '.join(lost)}"]
        if lost
        else []
    )


def _unknown_shares(old: Sequence[Source], new: Sequence[Source]) -> tuple[float | None, float | None]:
    lines = [sentence for source in new for sentence in source.sentences]
    held = " ".join(lines[_HELD_EVERY - 1 :: _HELD_EVERY]).split()
    if not held:
        return None, None
    del lines[_HELD_EVERY - 1 :: _HELD_EVERY]
    earlier = (
        line for each in old for line in (each.model.vocabulary.words if each.model else each.sentences)
    )
    unknown = set(held).difference(word for line in earlier for word in line.split())
    still = unknown.difference(word for line in lines for word in line.split())
    return sum(word in unknown for word in held) / len(held), sum(word in still for word in held) / len(held)


def _summary(sources: Sequence[Source], built: library.Library, weights: dict[str, float]) -> dict[str, Any]:
    return {
        "sources": [f"{source.name} ({source.condition})" for source in sources],
        "mixtures": [f"{each.condition}: {each.about.words:,} words" for each in built.mixtures],
        "tuned_weights": weights,
    }
