"""Transcribing the page's recordings in the background. What a stop interrupts is done again at the start."""

import os
import shutil
import threading
import wave
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from diglot.audio import SAMPLE_RATE
from diglot.audio.speech import Floats
from diglot.formats.characters import join_words
from diglot.formats.report.sound import compress
from diglot.pipeline.live import LiveStream
from diglot.pipeline.sharing import SHORT_S, Cancelled, Client, SharedEngine
from diglot.server.errors import ApiError, explain
from diglot.server.fields import ListeningFields
from diglot.server.loaded import Loaded, public_name
from diglot.server.metrics import Metrics
from diglot.server.settings import Limits
from diglot.server.store import Job, Store
from diglot.server.uploads import Upload, limited_progress, plain_name
from diglot.transcript import Segment, Transcript

_RAW = {"raw_format", "sample_rate", "raw_channels"}


class Jobs:
    def __init__(
        self, store: Store, loaded: Loaded, engine: SharedEngine, limits: Limits, metrics: Metrics
    ) -> None:
        self._store, self._loaded, self._engine, self._limits = store, loaded, engine, limits
        self._metrics = metrics
        self._short, self._long = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._clients: dict[str, Client] = {}  # of those that are queued or running
        self._streams: dict[str, LiveStream] = {}
        self._stopped = False
        self.progress: dict[str, float] = {}  # seconds done, of those that are running
        store.remove_strays()
        for job in reversed(store.jobs()):
            if job.status not in ("done", "failed"):
                self._queue(job)

    @property
    def unfinished(self) -> int:
        return len(self._clients)

    def add(self, upload: Upload, fields: ListeningFields) -> Job:
        """Check the recording, keep it, and queue it."""
        options = fields.options()
        self._loaded.named(fields.model).labeller(options)  # which refuses a language that it lacks
        duration = upload.probe(options.audio, self._limits)
        if self.unfinished >= self._limits.jobs:
            raise ApiError(429, "rate_limit_exceeded", f"{self.unfinished} jobs are waiting; try again later")
        with (
            self._store.creating(upload.name, fields.model_dump(), "queued", duration) as job,
            self._store.recording(job).open("wb") as kept,
        ):
            shutil.copyfileobj(upload.rewound(), kept)
            kept.flush()
            os.fsync(kept.fileno())
        self._queue(job)
        return job

    @contextmanager
    def record(self, name: str, fields: ListeningFields, stream: LiveStream) -> Iterator["Recorder"]:
        """Keep a stream as a job. If it breaks off, the sound so far is transcribed as a file."""
        name, lanes = f"{plain_name(name).removesuffix('.wav')}.wav", len(fields.audio().channel_names) or 1
        with self._store.creating(name, fields.model_dump(exclude=_RAW), "recording", None) as job:
            recorder = Recorder(self._store, job, stream, lanes)
        self._streams[job.id] = stream
        try:
            yield recorder
        finally:
            recorder.close()
            del self._streams[job.id]
            with suppress(ApiError):  # deleted
                if not stream.seconds:
                    self._store.delete(job.id)
                elif self._store.job(job.id).status == "recording":
                    self._queue(job)

    def delete(self, job_id: str) -> None:
        self._store.delete(job_id)
        if client := self._clients.get(job_id):
            client.cancel()
        if stream := self._streams.get(job_id):
            stream.cancel(ApiError(404, "job_not_found", "the job was deleted"))

    def read_again(self, job: Job, segment: Segment, client: Client) -> str:
        """The words of one turn, in the language that it now has."""
        fields = ListeningFields.model_validate(job.fields)
        options = fields.options()
        span = replace(options.audio, start=segment.start, end=max(segment.end, segment.start + 0.1))
        options = replace(options, languages=(), audio=span, turns=Transcript((segment,)))
        with self._opened(job) as upload, client.turn():
            found = self._loaded.main().transcribe(upload.rewound(), options, client.progress, client)
            return join_words(each.text for each in found)

    def playable(self, job: Job) -> Path:
        audio = ListeningFields.model_validate(job.fields).audio()
        return self._store.playable(job, lambda path: compress(path, audio))

    def stop(self) -> None:
        """Leave all work queued, for the next start."""
        self._stopped = True
        for client in list(self._clients.values()):
            client.cancel()

    def close(self) -> None:
        self.stop()
        self._short.shutdown(cancel_futures=True)
        self._long.shutdown(cancel_futures=True)

    def _queue(self, job: Job) -> None:
        self._store.update(job.id, status="queued")
        if self._stopped:
            return
        client = self._engine.client()
        client.expect(job.about.duration or 0)
        self._clients[job.id] = client
        is_short = job.about.duration is not None and job.about.duration <= SHORT_S
        (self._short if is_short else self._long).submit(self._run, job, client)

    def _run(self, job: Job, client: Client) -> None:
        try:
            client.check()
            self._store.clear(job.id)
            self._store.update(job.id, status="running")
            about = self._transcribe(job, client)
            self.playable(job)
            self._store.update(job.id, status="done", about=shareable(about))
            self._metrics.audio.labels("job").inc(about.duration or 0)
        except Exception as error:
            with suppress(ApiError):  # deleted
                if not isinstance(error, Cancelled):
                    self._store.job(job.id)
                    self._store.update(job.id, status="failed", error=str(explain(error)))
        finally:
            self.progress.pop(job.id, None)
            del self._clients[job.id]

    def _transcribe(self, job: Job, client: Client) -> Transcript:
        fields, was_live = ListeningFields.model_validate(job.fields), "keep" in job.fields
        limited = client.progress if was_live else limited_progress(client, self._limits)

        def progress(done: float, total: float | None) -> None:
            self.progress[job.id] = done
            limited(done, total)

        with self._opened(job) as upload, client.turn():
            transcriber = self._loaded.named(fields.model)
            with transcriber.transcribe(
                upload.rewound(), fields.options(), progress, client, eager=True
            ) as found:
                for segment in found:
                    self._store.add(job.id, [segment])
                return found.transcript()

    @contextmanager
    def _opened(self, job: Job) -> Iterator[Upload]:
        """As a file, so that no message names the server's folders."""
        with self._store.recording(job).open("rb") as file:
            yield Upload(file, job.name)


class Recorder:
    """A WAV whose header is right after each write, so that a kill loses nothing."""

    def __init__(self, store: Store, job: Job, stream: LiveStream, lanes: int) -> None:
        self.job, self._store, self._stream = job.id, store, stream
        self._file, self._lock = store.recording(job).open("wb", buffering=0), threading.Lock()
        self._wav = wave.open(self._file, "wb")  # noqa: SIM115 - `close` does
        self._wav.setparams((lanes, 2, SAMPLE_RATE, 0, "NONE", ""))

    def write(self, samples: Floats) -> None:
        with self._lock:
            if not self._file.closed:
                self._wav.writeframes((samples.T * 32767).astype(np.int16).tobytes())

    def add(self, segment: Segment) -> None:
        self._store.add(self.job, [segment])

    def finish(self) -> None:
        self.close()
        self._store.update(self.job, status="done", about=shareable(self._stream.about()))

    def close(self) -> None:
        with self._lock:
            self._wav.close()
            self._file.close()


def shareable(about: Transcript) -> Transcript:
    """Without the server's folders."""
    model, profile = about.model and public_name(about.model), about.profile and Path(about.profile).name
    return replace(about, segments=(), model=model, profile=profile)
