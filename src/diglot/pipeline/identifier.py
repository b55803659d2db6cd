"""The way in for languages alone: which one a recording is in, and whether to believe that."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import joblib
import numpy as np

from diglot.audio import AudioOptions, AudioSource, open_audio
from diglot.audio.speech import Passage, passages
from diglot.errors import AudioError, DataError, OptionError, ProfileError
from diglot.language import storage
from diglot.language.confidence import detection_threshold
from diglot.language.identification import Identification, Observation, Turn
from diglot.language.labelling import Labeller
from diglot.language.observing import observe
from diglot.language.online import Learner
from diglot.language.scores import Scores
from diglot.languages import language_tag
from diglot.pipeline.models import MUCH_S, Models, Name
from diglot.pipeline.options import Progress, candidates, language_tags
from diglot.whisper.model import Precision

_LISTED = 10  # of all Whisper's languages, when none is named
_AT_ONCE = 64  # recordings in the final pass


@dataclass(frozen=True, slots=True)
class IdentifyOptions:
    """`languages` are the candidates: by default the profile's or, without one, all of the model's.

    With a `target`, each recording is also tested for that language, so that at most `false_alarm_rate`
    of those in other languages pass. Without a `timeline`, only the first 40 s or so of speech are heard.
    """

    languages: Sequence[str] = ()
    audio: AudioOptions = field(default_factory=AudioOptions)
    online: bool = False
    target: str | None = None
    false_alarm_rate: float = 0.01
    timeline: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "languages", language_tags(self.languages))
        object.__setattr__(self, "target", self.target and language_tag(self.target))
        if not 0 < self.false_alarm_rate <= 0.5:
            raise OptionError(
                f"the false-alarm rate is a share from 0 to 0.5, not {self.false_alarm_rate}; 1% is 0.01"
            )


_DEFAULTS = IdentifyOptions()


class Identifier:
    """Takes the arguments of a `Transcriber`. Threads may share it."""

    def __init__(
        self,
        model: Name | Models | None = None,
        *,
        profile: Name | None = None,
        precision: Precision | None = None,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.models = (
            model if isinstance(model, Models) else Models(model, profile, precision, threads, device)
        )
        self.listeners = self.models.listeners()

    def identify(
        self, source: AudioSource, options: IdentifyOptions = _DEFAULTS, progress: Progress | None = None
    ) -> Identification:
        """One recording: a path, a binary file or an array."""
        stream = self.stream(options)
        return stream.decide(stream.observe(source, progress))

    def stream(self, options: IdentifyOptions = _DEFAULTS) -> "IdentificationStream":
        return IdentificationStream(self, options)


class IdentificationStream:
    """Recordings from one source. If `options.online`, each teaches the models that judge the next."""

    def __init__(self, identifier: Identifier, options: IdentifyOptions) -> None:
        self._models, self._listeners, self._options = identifier.models, identifier.listeners, options
        self._tags, self._target = self._candidates()
        self._ears, knowledge = self._listeners.trained(list(self._tags), options.online)
        if len(knowledge.languages) < 2:
            raise OptionError(f"{self._models.name} knows only English; identify with a multilingual model")
        self._learner = Learner(knowledge, list(self._tags))
        self._seen: list[Observation] = []

    def identify_all(
        self, sources: Iterable[AudioSource], on_error: Callable[[AudioError], None] | None = None
    ) -> Iterator[Identification]:
        """Lazily and in order. A recording that cannot be read goes to `on_error`, or else raises."""

        def attempt(source: AudioSource) -> Observation | AudioError:
            try:
                return self.observe(source)
            except AudioError as error:
                return error

        observations: Iterable[Observation | AudioError] = map(attempt, sources)
        if isinstance(sources, Sequence) and len(sources) > 1:  # another iterable may be waiting for its next
            self._ears.model.expect_much()
            pool = joblib.Parallel(self._ears.model.workers, backend="threading", return_as="generator")
            observations = pool(map(joblib.delayed(attempt), sources))
        for observation in observations:
            if isinstance(observation, Observation):
                yield self.decide(observation)
            elif on_error:
                on_error(observation)
            else:
                raise observation

    def observe(self, source: AudioSource, progress: Progress | None = None) -> Observation:
        """The costly half of the work. It changes nothing, so any thread or process may do it."""
        with open_audio(source, self._options.audio) as recording:

            def reported(passage: Passage) -> Passage:
                if progress:
                    progress(passage.start - self._options.audio.start, recording.duration)
                return passage

            def labeller() -> Labeller:
                found = Labeller(self._listeners.among(list(self._tags)), self._tags, {}, exclusive=False)
                for model in found.models if (recording.duration or 0) > MUCH_S else ():
                    model.expect_much()
                return found

            seen = observe(
                map(reported, passages(recording.blocks())),
                self._ears,
                labeller if self._options.timeline else None,
            )
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        duration = max(
            seen.blank.duration - self._options.audio.start,
            0 if self._options.timeline else recording.duration or 0,
        )
        blank = replace(seen.blank, path=path, duration=duration, warnings=tuple(recording.warnings))
        return replace(seen, blank=blank)

    def decide(self, observation: Observation) -> Identification:
        """The other half. Call it from one thread, in the stream's order."""
        (found,) = self._judged([observation])
        if self._options.online:
            self._seen.append(observation)
            if observation.groups and observation.speech_chance == 1:
                self._learner.learn(observation.groups[:1])
        return found

    def final(self) -> Iterator[Identification]:
        """Of an online stream: every recording so far, judged again by all that was learned."""
        self._learner.update()
        for first in range(0, len(self._seen), _AT_ONCE):
            yield from self._judged(self._seen[first : first + _AT_ONCE])

    def save(self, profile: Name) -> int:
        """Add what was learned to a profile, where `undo` can take it back. Returns the number of pieces."""
        self._learner.update()
        old, examples = self._listeners.learned, self._learner.examples
        if not examples or self._ears.model is not self._listeners.careful:
            raise DataError(f"{profile}: nothing to save; no recording taught the profile's models anything")
        new = old.with_examples([replace(example, lesson=old.next_lesson) for example in examples])
        with self._models.updating(profile, "identify --online") as update:
            stored, used = (
                one.parts.get(storage.PART) if one else None for one in (update.current, self._models.profile)
            )
            if stored and stored != used:
                raise ProfileError(
                    f"{profile}: its language models are not those that this stream started from"
                )
            storage.store(replace(new, maturity=self._learner.knowledge.maturity), update, {})
        return len(examples)

    def _candidates(self) -> tuple[dict[str, str], str | None]:
        """The tag of each candidate, and the target, by the names that the scorers use."""
        options, learned = self._options, self._listeners.learned.classes
        usual = options.languages or self._listeners.learned.taught
        named = (*usual, *filter(None, [options.target]))
        known = tuple(self._listeners.model_for(named).vocabulary.languages)
        tags = candidates(named, known, learned) if usual else {}
        targets = list(candidates([options.target], known, learned)) if options.target else [None]
        if len(targets) > 1:
            raise OptionError(f"the profile tells dialects apart; name one of {', '.join(map(str, targets))}")
        return tags, targets[0]

    def _judged(self, observations: Sequence[Observation]) -> Iterator[Identification]:
        groups = [group for observation in observations for group in observation.groups]
        evidence = self._learner.recordings_evidence(groups) if groups else np.zeros((0, 0))
        for observation in observations:
            own, evidence = np.split(evidence, [len(observation.groups)])
            yield self._identification(observation, own)

    def _identification(self, observation: Observation, evidence: Scores) -> Identification:
        found, speech, judge = observation.blank, observation.speech_chance, self._learner.judge
        if self._target:
            found = replace(found, detected=False)
        if not len(evidence):
            return found
        if self._target:
            score = float(judge.target_scores(evidence, self._target).max())
            detected = speech == 1 and score >= detection_threshold(self._options.false_alarm_rate)
            found = replace(found, detected=detected, target_score=score)
        (verdict,) = judge.verdicts(evidence[:1])
        ranked = sorted(verdict.chances.items(), key=lambda item: -item[1])[: len(self._tags) or _LISTED]
        scores = {self._tags.get(name, name): chance * speech for name, chance in ranked}
        language, confidence = next(iter(scores.items()))
        if self._options.timeline and found.speech and not found.timeline:
            start = self._options.audio.start
            whole = Turn(start, start + found.duration, language, confidence)
            found = replace(found, shares={language: 1.0}, timeline=(whole,))
        accepted = verdict.accepted and speech == 1
        return replace(found, language=language, confidence=confidence, accepted=accepted, scores=scores)


def identify(
    source: AudioSource,
    *,
    model: Name | None = None,
    languages: Sequence[str] = (),
    profile: Name | None = None,
) -> Identification:
    """Load a model and identify one recording. For several, or for more options, use an `Identifier`."""
    options = IdentifyOptions(languages)
    return Identifier(model, profile=profile).identify(source, options)
