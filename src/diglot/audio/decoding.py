"""Decoding one audio track of a container, past any damage, into frames with their times."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice

import av

from diglot.audio import ffmpeg_log
from diglot.audio.containers import choose_track, not_media, open_container
from diglot.audio.damage import DamageReport
from diglot.audio.headers import is_cut_short
from diglot.audio.options import MAX_CHANNELS, SAMPLE_RATES, AudioOptions
from diglot.audio.resampling import TimedFrame
from diglot.audio.sources import ByteSource, unreadable
from diglot.audio.timeline import Chunk, Timeline
from diglot.errors import AudioError

_WARM_UP_S = 1.0  # decoders and the resampler need the audio just before the first sample wanted
_LENGTH_SLACK_S = 0.3
_BATCH_PACKETS = 32
_MOST_FAILED_READS = 100
# Elsewhere stamps may restart or be guessed from the bit rate, so packets are counted up to the start.
_EXACT_SEEKERS = {"mov", "matroska", "flac", "wav", "w64", "aiff", "au", "nistsphere"}
# Bare streams of frames, which have no stamps of their own and only a short sync word.
_FRAME_STREAMS = {"mp3", "aac", "ac3", "eac3", "dts", "loas"}
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")


class ContainerTrack:
    """The chosen audio track of a file. `length` is in seconds, and may be an estimate."""

    def __init__(self, data: ByteSource, name: str, options: AudioOptions, stack: ExitStack) -> None:
        self._data, self._name, self._start = data, name, options.start
        with ffmpeg_log.listen() as messages:
            try:
                self._container = stack.enter_context(open_container(data, name, options))
            finally:
                self._raise_interruption()
        self._stream = choose_track(self._container, name, options.track)
        self._format = self._container.format.name.partition(",")[0]
        self._tick = float(self._stream.time_base or 0)
        self._origin = self._find_origin()
        self._stated_length = self._find_stated_length(messages)
        self.length = self._stated_length or (self._container.duration or 0) / av.time_base or None
        self._complained = ffmpeg_log.has_error(messages, self._container.format.name)
        self._lost_s = 0.0
        self._timeline = Timeline()
        self._report = DamageReport(name, options.start, options.end or math.inf)
        self.warnings = self._report.warnings

    @property
    def position(self) -> float:
        """The time up to which the track has been read."""
        return self._timeline.position

    def frames(self) -> Iterator[TimedFrame]:
        """Yield frames from shortly before the start, and note damage on the way."""
        previous_end, suspicious, heard = None, False, False
        for time, chunk in self._timeline.place(self._chunks()):
            suspicious |= chunk.after_complaint or chunk.damaged
            # A gap alone is a pause in the recording. FLAC cannot pause.
            if previous_end is not None and time > previous_end and (suspicious or self._format == "flac"):
                self._report.damaged(previous_end, time)
                suspicious = False
            previous_end = time + chunk.duration
            if chunk.damaged:
                self._report.damaged(time, previous_end)
            if chunk.frame is not None:
                heard = True
                yield time, chunk.frame
        self._check_ending(suspicious or self._complained)
        if not heard and (self.warnings or not self._start):
            raise self._no_audio()

    def _find_origin(self) -> float:
        origin = (self._container.start_time or 0) / av.time_base
        return (
            0.0 if -0.5 < origin < 0 else origin
        )  # just below zero lies a codec's lead-in, which is dropped

    def _find_stated_length(self, messages: list[ffmpeg_log.Message]) -> float | None:
        if any("Estimating duration" in text for _, _, text in messages):
            return None
        if self._stream.duration and self._format != "asf":
            return ((self._stream.start_time or 0) + self._stream.duration) * self._tick - self._origin
        if self._container.duration and len(self._container.streams) == 1:
            return self._container.duration / av.time_base - self._origin
        return None

    def _chunks(self) -> Iterator[Chunk]:
        packets = self._packets()
        while True:
            batch: list[Chunk] = []
            count = 0
            with ffmpeg_log.listen() as messages:
                for count, packet in enumerate(islice(packets, _BATCH_PACKETS), 1):  # noqa: B007
                    if messages:
                        self._complained |= ffmpeg_log.has_error(messages, self._container.format.name)
                        messages.clear()
                    batch += self._decode(packet)
            self._raise_interruption()
            if not count:
                return
            yield from batch

    def _packets(self) -> Iterator[av.Packet]:
        if self._start > _WARM_UP_S and self._format in _EXACT_SEEKERS and self._data.seekable():
            with suppress(av.FFmpegError, OverflowError):  # reading from the top gives the same audio
                self._container.seek(int((self._origin + self._start - _WARM_UP_S) * av.time_base))
        for _ in range(_MOST_FAILED_READS):
            try:
                yield from self._container.demux(self._stream)
            except av.FFmpegError:
                self._complained = True
            except IndexError:  # PyAV, at the end, if a stream appeared in mid-file
                return
            else:
                return

    def _decode(self, packet: av.Packet) -> list[Chunk]:
        stamp, duration = self._stamp(packet.pts), (packet.duration or 0) * self._tick
        if (
            stamp is not None
            and duration
            and stamp + duration + self._timeline.shift < self._start - _WARM_UP_S
        ):
            return [Chunk(stamp, duration)]
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            return [Chunk(stamp, duration, damaged=True)]
        chunks = [
            Chunk(
                self._stamp(frame.pts),
                frame.samples / frame.sample_rate,
                frame,
                frame.is_corrupt,
                self._complained,
            )
            for frame in frames
        ]
        self._complained &= not chunks
        return chunks

    def _stamp(self, pts: int | None) -> float | None:
        return None if pts is None else pts * self._tick - self._origin + self._lost_s

    def _check_ending(self, suspicious: bool) -> None:
        stated = self._stated_length
        short = stated is not None and self.position < stated - _LENGTH_SLACK_S
        if isinstance(self._data.failure, Exception):
            self._report.stops_early(self.position, stated, f"reading failed ({self._data.failure})")
        elif short or is_cut_short(self._data) or (suspicious and stated is None):
            self._report.stops_early(self.position, stated if short else None, "cut short or damaged")

    def _no_audio(self) -> AudioError:
        if isinstance(self._data.failure, Exception):
            return unreadable(self._name, self._data.failure)
        if self.warnings:
            return not_media(self._data, self._name)
        return AudioError(f"{self._name}: the audio track is empty")

    def _raise_interruption(self) -> None:
        if self._data.failure is not None and not isinstance(self._data.failure, Exception):
            raise self._data.failure
