"""Cutting checked turns out of a job's recording, as clips to learn from."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile

from diglot.audio import SAMPLE_RATE, Recording
from diglot.audio.speech import Floats
from diglot.audio.timeline import format_time
from diglot.formats.clips import Clip
from diglot.server.corrections import Turn

_NUMBERED = re.compile(r" \d+$")  # each job has its own Speaker 1


def clips_of(
    recording: Recording, turns: Sequence[Turn], folder: Path, check: Callable[[], None]
) -> Iterator[Clip]:
    """Each has only the labels that a listener vouched for. `turns` are in order of their start."""
    folder.mkdir()
    for turn, samples in _sounds(recording, turns, check):
        segment, path = turn.segment, folder / f"{turn.id}.wav"
        soundfile.write(path, samples.clip(-1, 1), SAMPLE_RATE, "PCM_16")
        language, speaker, text = (
            getattr(segment, name) or None if name in turn.checked else None
            for name in ("language", "speaker", "text")
        )
        named = None if _NUMBERED.search(speaker or "") else speaker
        yield Clip(path, language, named, text, origin=f"the turn at {format_time(segment.start)}")


def turn_of(clip: Clip) -> int:
    """The id of its turn. A later correction has a higher one."""
    return int(clip.path.stem)


def _sounds(
    recording: Recording, turns: Sequence[Turn], check: Callable[[], None]
) -> Iterator[tuple[Turn, Floats]]:
    """In one pass, holding only the turns that have begun."""
    coming, begun = list(turns)[::-1], dict[int, tuple[Turn, list[Floats]]]()
    for block in recording.blocks():
        check()
        while coming and coming[-1].segment.start < block.end:
            turn = coming.pop()
            begun[turn.id] = turn, []
        for turn, parts in list(begun.values()):
            segment = turn.segment
            first, last = (
                max(0, round(time * SAMPLE_RATE) - block.first) for time in (segment.start, segment.end)
            )
            lanes = block.samples[[int(segment.channel) - 1]] if segment.channel else block.samples
            parts.append(lanes[:, first:last].sum(axis=0))
            if segment.end <= block.end:
                yield turn, np.concatenate(begun.pop(turn.id)[1])
        if not coming and not begun:
            return
    yield from ((turn, np.concatenate(parts)) for turn, parts in begun.values())
