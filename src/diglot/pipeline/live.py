"""Transcribing audio as it arrives."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter
from queue import SimpleQueue
from typing import Self

from diglot.audio import SAMPLE_RATE
from diglot.audio.arriving import RawDecoder, is_whole
from diglot.audio.endpoints import Endpointer, Piece
from diglot.audio.speech import HOP_S, Floats, Passage
from diglot.errors import OptionError
from diglot.pipeline.drafts import Drafter
from diglot.pipeline.events import Behind, Event, Final, Provisional
from diglot.pipeline.options import Options
from diglot.pipeline.seats import Urgency
from diglot.pipeline.sentences import SentenceReader
from diglot.pipeline.sharing import Cancelled, SharedEngine
from diglot.pipeline.transcriber import Transcriber
from diglot.transcript import Segment, Transcript

LIVE_MODEL = "small"
BEHIND_S = 5.0  # the listener is told of a delay this long, and again each time that it has doubled
MOST_WAITING_S = 120.0  # with this much speech waiting, `feed` waits too

_DRAFT_STEP_S = 1.2  # of new sound


@dataclass(slots=True)
class _Lane:
    endpointer: Endpointer
    reader: SentenceReader
    channel: str | None
    open: Passage  # the endpointer's, for another thread to read
    changes: int = 0  # cuts and finals so far, each of which outdates a guess
    guessed_to: float = 0.0
    guess_shown: bool = False


class LiveStream:
    """`feed` it bytes from one thread, then `end` it. Iterate over its events in another.

    `options.audio` says what the bytes are. The finals depend only on the audio and the options: not on
    its pace, the size of its pieces, or other streams of the same `engine`. `record` is given the
    decoded sound, [lanes, samples] at 16 kHz.
    """

    def __init__(
        self,
        transcriber: Transcriber,
        options: Options,
        engine: SharedEngine | None = None,
        *,
        provisional: bool = True,
        record: Callable[[Floats], None] | None = None,
    ) -> None:
        if options.turns or not is_whole(options.audio):
            raise OptionError("live audio has no start, end, track or turns to choose")
        self._about = transcriber.describe(options)
        self._decoder, self._record = RawDecoder(options.audio), record
        self._client = (engine or SharedEngine()).client(Urgency.LIVE)
        labeller = transcriber.labeller(options)
        passes = transcriber.passes(labeller, options, self._client, live=True)
        self._models = [transcriber.whisper, *labeller.models]
        self._drafter, self._lanes = Drafter(self._models, options.languages), list[_Lane]()
        for index in range(self._decoder.lanes):
            endpointer, reader = Endpointer(), SentenceReader(passes, options.audio.channel_names, index)
            channel = str(index + 1) if self._decoder.lanes > 1 else None
            self._lanes.append(_Lane(endpointer, reader, channel, endpointer.open))
        self._waiting: deque[tuple[_Lane, Piece]] = deque()  # the first is being read
        self._events: SimpleQueue[Event | Exception | None] = SimpleQueue()
        self._changed = threading.Condition()
        self._samples, self._told_s, self._ended = 0, 0.0, False
        loops = [self._read_pieces, *([self._draft] if provisional else [])]
        self._threads = [threading.Thread(target=self._guarded, args=[loop], daemon=True) for loop in loops]
        for thread in self._threads:
            thread.start()

    @property
    def seconds(self) -> float:
        """Of audio so far."""
        return self._samples / SAMPLE_RATE

    def about(self) -> Transcript:
        """A transcript of the stream so far, with all but its segments."""
        return replace(self._about, duration=round(self.seconds, 2))

    def follow(self, pieces: Iterable[bytes]) -> None:
        """Have another thread feed it these, however long each takes to come, and then end it."""

        def feed_all() -> None:
            for piece in pieces:
                self._client.check()
                self.feed(piece)
            self.end()

        threading.Thread(target=self._guarded, args=[feed_all], daemon=True).start()

    def feed(self, data: bytes) -> None:
        """Returns at once, unless `MOST_WAITING_S` of speech is waiting: then the source is held up."""
        step = self._decoder.bytes_per_second
        for first in range(0, len(data), step):
            with self._changed:
                self._changed.wait_for(lambda: self._ended or self._waiting_s() < MOST_WAITING_S)
                if self._ended:
                    return
            self._hear(self._decoder.decode(data[first : first + step]))

    def end(self) -> None:
        """No more audio will come. The events stop after the last final."""
        if not self._ended:
            self._hear(self._decoder.flush(), last=True)

    def cancel(self, error: Exception | None = None) -> None:
        """From any thread: drop the work, and stop the events, with `error` if there is one."""
        with self._changed:
            self._events.put(error)
            self._client.cancel()
            self._ended = True
            self._changed.notify_all()

    def close(self) -> None:
        """Cancel it, and wait for its threads."""
        self.cancel()
        for thread in self._threads:
            thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        event = self._events.get()
        if event is None or isinstance(event, Exception):
            self._events.put(None)
            raise event or StopIteration
        return event

    def _hear(self, samples: Floats, last: bool = False) -> None:
        if self._record:
            self._record(samples)
        cut = [
            (lane.endpointer.open.end, lane, piece)
            for lane, row in zip(self._lanes, samples, strict=True)
            for piece in chain(lane.endpointer.feed(row), lane.endpointer.flush() if last else ())
        ]
        with self._changed:
            self._samples += samples.shape[1]
            for _, lane, piece in sorted(cut, key=itemgetter(0)):  # as if the samples had come one by one
                self._waiting.append((lane, piece))
                lane.changes += piece.cut > 0
            for lane in self._lanes:
                lane.open = lane.endpointer.open
            self._ended |= last
            self._tell_of_delay()
            self._changed.notify_all()

    def _waiting_s(self) -> float:
        return HOP_S * sum(piece.cut for _, piece in self._waiting)

    def _tell_of_delay(self) -> None:
        delay = self.seconds - self._waiting[0][1].passage.end if self._waiting else 0.0
        if delay >= max(BEHIND_S, 2 * self._told_s) or (self._told_s and not self._waiting):
            self._told_s = round(delay, 1)
            self._events.put(Behind(self._told_s))

    def _guarded(self, loop: Callable[[], None]) -> None:
        try:
            loop()
        except Cancelled:
            pass
        except Exception as error:
            self.cancel(error)

    def _read_pieces(self) -> None:
        for model in self._models:
            model.load()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._ended)
                if not self._waiting:
                    return self._events.put(None)
                lane, piece = self._waiting[0]
            needed = piece.cut or lane.reader.held  # a second look is only for what was held back
            with self._client.turn() if needed else nullcontext():
                finals, held = lane.reader.read(piece, self._client.check)
            with self._changed:
                self._waiting.popleft()
                if needed:
                    self._announce(lane, finals, held, piece.passage.end)
                self._tell_of_delay()
                self._changed.notify_all()

    def _announce(self, lane: _Lane, finals: list[Segment], held: Segment | None, end: float) -> None:
        for segment in finals:
            self._drafter.heard(segment.language)
            self._events.put(Final(segment))
            lane.guess_shown, lane.changes = False, lane.changes + 1
        if held and len(self._threads) > 1 and not self._told_s:
            self._show(lane, Provisional(held.start, held.end, held.text, held.language))
        elif lane.guess_shown and not held:
            self._show(lane, Provisional(round(end, 2), round(end, 2), "", None))

    def _show(self, lane: _Lane, guess: Provisional) -> None:
        lane.guess_shown = bool(guess.text)
        self._events.put(replace(guess, channel=lane.channel))

    def _draft(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._ended or self._lane_to_draft())
                if self._ended or not (lane := self._lane_to_draft()):
                    return
                passage = lane.reader.held.then(lane.open) if lane.reader.held else lane.open
                lane.guessed_to, changes = passage.end, lane.changes
            with self._client.spare_time() as is_free:
                guess = self._drafter.draft(passage, is_free)
            with self._changed:
                if guess and lane.changes == changes:
                    self._show(lane, guess)

    def _lane_to_draft(self) -> _Lane | None:
        """Only while no final is waiting, so a stream that falls behind has none."""
        for lane in () if self._waiting else self._lanes:
            if lane.open.end - max(lane.guessed_to, lane.open.start) >= _DRAFT_STEP_S:
                return lane
        return None
