"""Writing a transcript whose segments are still coming."""

import re
from collections import defaultdict
from dataclasses import replace

from diglot.formats.options import DEFAULTS, WriteOptions
from diglot.formats.registry import Format, render
from diglot.formats.subtitles import lay_out
from diglot.transcript import Segment, Transcript

_SEGMENTS = b'  "segments": ['
_SRT_NUMBER = re.compile(rb"(?:\A|(?<=\n\n))\d+(?=\n)")


class GrowingFile:
    """The bytes that `add` and then `finish` return make one file. Only text, JSON and cues come early."""

    def __init__(self, format: Format, options: WriteOptions) -> None:
        self._format, self._options = format, options
        self._kept: list[Segment] = []
        self._count = 0  # of SubRip's cues so far
        self._shown_until: dict[str | None, float] = defaultdict(float)  # by channel

    def add(self, segment: Segment) -> bytes:
        write = {"txt": self._line, "json": self._item, "srt": self._numbered, "vtt": self._cues}
        if self._format.name not in write:
            self._kept.append(segment)
        elif content := write[self._format.name](segment):
            self._kept = [segment]
            return content
        return b""

    def finish(self, about: Transcript) -> bytes:
        """`about` has all but the segments."""
        if self._format.name == "json" and self._kept:
            members, _, _ = self._render(about).partition(b",\n" + _SEGMENTS)
            return b"  ],\n" + members.removeprefix(b"{\n") + b"\n}\n"
        if self._format.name in ("txt", "srt", "vtt") and self._kept:
            return b""
        return self._render(replace(about, segments=tuple(self._kept)))

    def _render(self, transcript: Transcript) -> bytes:
        return render(transcript, self._format, self._options)

    def _subtitles(self, segment: Segment) -> bytes:
        """Its cues may not outlast it, since the next may begin there, nor precede the end of the last."""
        cues = [
            replace(cue, start=min(max(cue.start, self._shown_until[cue.channel]), cue.end))
            for cue in lay_out(
                Transcript((segment,), duration=segment.end), replace(self._options, warn=DEFAULTS.warn)
            )
        ]
        self._shown_until.update((cue.channel, cue.end) for cue in cues)
        as_they_are = WriteOptions(replace(self._options.subtitles, retime=False))
        return render(Transcript(tuple(cues), laid_out=True), self._format, as_they_are)

    def _line(self, segment: Segment) -> bytes:
        """After the line before, which decides whether the speaker is named."""
        before = [replace(last, start=0, end=0, words=()) for last in self._kept]
        return self._render(Transcript((*before, segment)))[len(self._render(Transcript(tuple(before)))) :]

    def _item(self, segment: Segment) -> bytes:
        item = self._render(Transcript((segment,))).partition(_SEGMENTS)[2].removesuffix(b"]\n}\n").strip()
        return item and (b"  , " if self._kept else b"{\n" + _SEGMENTS + b"\n    ") + item + b"\n"

    def _numbered(self, segment: Segment) -> bytes:
        content, cues = _SRT_NUMBER.subn(
            lambda own: b"%d" % (self._count + int(own[0])), self._subtitles(segment)
        )
        self._count += cues
        return content

    def _cues(self, segment: Segment) -> bytes:
        header = self._render(Transcript(()))
        cues = self._subtitles(segment).removeprefix(header)
        return cues and (b"" if self._kept else header) + cues
