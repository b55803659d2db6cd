"""Enrolling speakers and classes by their voiceprints."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diglot.adaptation.voices.report import LeftOut
from diglot.adaptation.voices.samples import Sample
from diglot.audio.lines import Line
from diglot.audio.speech import Floats
from diglot.speakers import prints
from diglot.speakers.cast import Cast, Voice
from diglot.speakers.classes import fit_mixture
from diglot.speakers.tracking import Company, Heard

LEAST_S = 8.0  # of speech, to know a voice again

_AT_ONCE = 200  # clips with no speaker that are grouped together
_PHONED_PIECES = 100


@dataclass(frozen=True, slots=True)
class Enrolment:
    speaker_of: Mapping[Sample, str]  # the user's name, or one made up for a voice that was found
    voices: Mapping[str, Voice]
    seconds: Mapping[str, float]  # of each named voice
    classes: Mapping[str, Floats]
    class_sizes: Mapping[str, int]
    left_out: Sequence[LeftOut]


def enrol(samples: Sequence[Sample]) -> Enrolment:
    voiceprints = {sample: prints.voiceprints(sample.pieces()).sum(axis=0) for sample in samples}
    speakers = _speakers(voiceprints)
    voices, seconds, members, left_out = {}, dict[str, float](), defaultdict(list), []
    for name, own in speakers.items():
        voiceprint, named = np.sum([voiceprints[sample] for sample in own], axis=0), bool(own[0].clip.speaker)
        classes = Counter(sample.clip.voice_class for sample in own if sample.clip.voice_class)
        voice_class = max(classes, key=classes.__getitem__, default=None)
        if voice_class:
            members[voice_class].append(voiceprint)
        length = sum(sample.seconds for sample in own)
        if length >= LEAST_S:
            voices[name] = Voice(np.stack([voiceprint, _phoned(own, voiceprint)]), voice_class, named)
            seconds |= {name: round(length, 1)} if named else {}
        elif named:
            reason = (
                f"{name} is not enrolled: that takes {LEAST_S:.0f} s of speech, and there are {length:.1f}"
            )
            left_out.append(LeftOut(own[0].clip.origin, reason))
    return Enrolment(
        {sample: name for name, own in speakers.items() for sample in own},
        voices,
        seconds,
        {name: fit_mixture(np.stack(rows)) for name, rows in members.items()},
        {name: len(rows) for name, rows in members.items()},
        left_out,
    )


def _speakers(voiceprints: Mapping[Sample, Floats]) -> dict[str, list[Sample]]:
    """Clips with no speaker are grouped by voice, so that a set learned from few is not used on all."""
    speakers: dict[str, list[Sample]] = defaultdict(list)
    unnamed: dict[str | None, list[Sample]] = defaultdict(list)
    for sample in voiceprints:
        clip = sample.clip
        (speakers[clip.speaker] if clip.speaker else unnamed[clip.voice_class]).append(sample)
    for own in unnamed.values():
        company, names = Company(Cast()), dict[str, str]()
        for some in (own[first : first + _AT_ONCE] for first in range(0, len(own), _AT_ONCE)):
            company, people = company.after([Heard(voiceprints[sample], {"": 1}) for sample in some])
            for sample, person in zip(some, people, strict=True):
                made_up = f"unnamed-{hashlib.sha256(sample.speech.samples.tobytes()).hexdigest()[:8]}"
                speakers[names.setdefault(person.label, made_up)].append(sample)
    return speakers


def _phoned(samples: Sequence[Sample], voiceprint: Floats) -> Floats:
    """The print of the same speech through phone lines, unless it came through one."""
    if prints.is_narrow(voiceprint[None])[0]:
        return voiceprint
    rng = np.random.default_rng(0)
    pieces = [piece for sample in samples for piece in sample.pieces()]
    chosen = pieces[:: -(-len(pieces) // _PHONED_PIECES)]
    return np.asarray(
        prints.voiceprints([Line.random(rng).transmit(piece, rng) for piece in chosen]).sum(axis=0)
    )
