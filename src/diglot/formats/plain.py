"""Plain text: a line for each segment, with the speaker's name where it changes."""

from diglot.formats.characters import one_line
from diglot.formats.options import WriteOptions
from diglot.transcript import Transcript

_FIRST_STRANGER = "Speaker 1"  # says nothing if there is no other


def write(transcript: Transcript, options: WriteOptions) -> str:
    lines = []
    alone = {segment.speaker for segment in transcript.segments if segment.text} == {_FIRST_STRANGER}
    speaker = _FIRST_STRANGER if alone else None
    for segment in transcript.segments:
        if text := one_line(segment.text):
            name = f"{one_line(segment.speaker or '?')}: " if segment.speaker != speaker else ""
            lines.append(f"{name}{'[mismatch] ' if segment.mismatch else ''}{text}\n")
            speaker = segment.speaker
    return "".join(lines)
