"""Decoding one audio track of a container, past any damage, into frames with their times."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import av

from diglot.audio import ffmpeg_log
from diglot.audio.containers import is_plausible, not_media
from diglot.audio.damage import DamageReport
from diglot.audio.demuxing import Demuxer
from diglot.audio.frame_streams import (
    FRAME_STREAMS,
    FrameClock,
    is_amr_junk,
    is_amr_pause,
    is_partial_mp3_frame,
)
from diglot.audio.headers import has_audio_header, is_cut_short
from diglot.audio.options import AudioOptions
from diglot.audio.resampling import TimedFrame
from diglot.audio.sources import ByteSource
from diglot.audio.timeline import Chunk, Timeline
from diglot.errors import AudioError

_WARM_UP_S = 1.0  # decoders and the resampler need the audio just before the first sample wanted
_LENGTH_SLACK_S = 0.3
_BATCH_PACKETS = 32
_OGG_OPENING = b"OggS\0\2"


class ContainerTrack:
    """The chosen audio track of a file. `length` is in seconds, and may be an estimate."""

    def __init__(self, data: ByteSource, name: str, options: AudioOptions) -> None:
        self._data, self._name, self._options = data, name, options
        self._skip_until = options.start - _WARM_UP_S
        self._demuxer = self._open_near_start(options)
        self._clock = FrameClock(self._demuxer.format) if self._demuxer.format in FRAME_STREAMS else None
        self._is_amr = self._demuxer.stream.cctx.codec.canonical_name.startswith("amr")
        self._timeline = Timeline()
        self._report = DamageReport(name, options, may_pause=self._demuxer.format != "flac")
        self._counted_s = 0.0  # runs ahead of the timeline, which also heeds stamps
        self._last_packet: av.Packet[av.AudioStream] | None = None
        self.length = self._demuxer.length
        self.warnings = self._report.warnings

    @property
    def position(self) -> float:
        """The time up to which the track has been read."""
        return self._timeline.position

    def close(self) -> None:
        self._demuxer.close()

    def frames(self) -> Iterator[TimedFrame]:
        """Yield frames from shortly before the start, and note damage on the way."""
        readable = False
        for time, chunk in self._timeline.place(self._chunks()):
            self._report.follow(time, chunk)
            readable |= not chunk.damaged
            if chunk.frame is not None:
                yield time, chunk.frame
        self._check_ending(self._demuxer.complained or self._report.is_suspicious())
        if self.warnings and not readable:
            raise not_media(self._data, self._name)

    def _open_near_start(self, options: AudioOptions) -> Demuxer:
        demuxer = Demuxer(self._data, self._name, options)
        if self._skip_until <= 0 or not demuxer.can_seek():
            return demuxer
        if demuxer.seek(self._skip_until, latest=options.start - _WARM_UP_S / 2):
            return demuxer
        demuxer.close()  # a gap, damage or the end is in the way; counting from the top tells which
        self._data.seek(0)
        return Demuxer(self._data, self._name, options)

    def _chunks(self) -> Iterator[Chunk]:
        batch = self._next_batch()
        weak_signature = self._clock is not None and not has_audio_header(self._data.head)
        if batch and weak_signature and sum(chunk.damaged for chunk in batch) > len(batch) / 2:
            raise not_media(self._data, self._name)
        while batch is not None or self._open_next_link():
            yield from batch or ()
            batch = self._next_batch()

    def _open_next_link(self) -> bool:
        """FFmpeg gives up on Ogg files that were joined end to end if their rates or layouts differ."""
        if self._demuxer.format != "ogg" or self._last_packet is None:
            return False
        if not self._data.skip_to(_OGG_OPENING, self._last_packet.pos or self._data.size):
            return False
        self._last_packet = None
        try:
            following = Demuxer(self._data, self._name, self._options)
        except AudioError:
            self._demuxer.complained = True
            return False
        self._demuxer.close()
        self._demuxer = following
        return True

    def _next_batch(self) -> list[Chunk] | None:
        """None at the end. Batches spare switching FFmpeg's log on and off for every packet."""
        decoded = []
        with ffmpeg_log.listen() as messages:
            for packet in islice(self._demuxer.packets, _BATCH_PACKETS):
                if messages:
                    self._demuxer.take_note(messages)
                decoded.append(self._chunks_of(packet))
            self._demuxer.take_note(messages)
        self._data.raise_interruption()
        return [chunk for chunks in decoded for chunk in chunks] if decoded else None

    def _chunks_of(self, packet: av.Packet[av.AudioStream]) -> list[Chunk]:
        demuxer = self._demuxer
        empty = Chunk(demuxer.time_of(packet.pts), (packet.duration or 0) * demuxer.tick)
        chunks = [empty] if self._can_skip(packet, empty) else self._decode(packet, empty)
        if packet.size:
            self._last_packet = packet
            if self._clock is not None:
                chunks = self._clock.correct(packet, chunks)
        if self._counted_s < self._skip_until:
            self._counted_s += sum(chunk.duration for chunk in chunks)
        if demuxer.complained and chunks:
            chunks[0] = chunks[0]._replace(after_complaint=True)
            demuxer.complained = False
        return chunks

    def _can_skip(self, packet: av.Packet[av.AudioStream], empty: Chunk) -> bool:
        """Whether the packet surely ends before the audio that is wanted."""
        if not empty.duration or self._counted_s + empty.duration >= self._skip_until:
            return False
        if self._clock is not None:
            return self._clock.can_count_undecoded(packet)
        if empty.stamp is None:
            return False
        return empty.stamp + self._timeline.shift + empty.duration < self._skip_until

    def _decode(self, packet: av.Packet[av.AudioStream], empty: Chunk) -> list[Chunk]:
        stream = self._demuxer.stream
        if self._is_amr and is_amr_junk(packet):
            return [empty._replace(damaged=True)]
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            pause = self._is_amr and is_amr_pause(packet)
            return [empty._replace(damaged=bool(packet.size) and not pause)]
        return [
            Chunk(
                self._demuxer.time_of(frame.pts), frame.samples / frame.sample_rate, frame, frame.is_corrupt
            )
            if is_plausible(frame.sample_rate, frame.layout)
            else empty._replace(damaged=True)
            for frame in frames
        ]

    def _check_ending(self, troubled: bool) -> None:
        stated, last = self._demuxer.stated_length, self._last_packet
        if stated is None and self._demuxer.format == "mp3" and last is not None:
            troubled |= is_partial_mp3_frame(last)
        if self._data.failure is not None:
            self._report.stops_early(self.position, stated, f"reading failed ({self._data.failure})")
        elif stated is not None and self.position < stated - _LENGTH_SLACK_S:
            self._report.stops_early(self.position, stated)
        elif is_cut_short(self._data) or (troubled and stated is None):
            self._report.stops_early(self.position, None)
        elif stated is not None:
            self._report.forget_from(stated - 0.05)  # junk after the last sample
