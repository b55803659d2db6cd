"""What all routes share: the models, the engine, the jobs, and the places for work."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from filelock import FileLock, Timeout
from starlette.datastructures import FormData, UploadFile
from starlette.requests import HTTPConnection

from diglot.errors import OptionError
from diglot.pipeline.sharing import Client, SharedEngine
from diglot.server.errors import ApiError, invalid
from diglot.server.guard import too_large
from diglot.server.jobs import Jobs
from diglot.server.learning import Learning
from diglot.server.loaded import Loaded
from diglot.server.metrics import Metrics
from diglot.server.settings import MAX_FIELD_BYTES, MAX_FIELDS, Settings
from diglot.server.store import Store
from diglot.server.uploads import Upload

Result = TypeVar("Result")


class Places:
    """For the event loop's thread alone."""

    def __init__(self, most: int, what: str, closing: asyncio.Event) -> None:
        self.taken, self._most, self._what, self._closing = 0, most, what, closing

    @contextmanager
    def one(self) -> Iterator[None]:
        if self._closing.is_set():
            raise ApiError(503, "shutting_down", "the server is shutting down")
        if self.taken >= self._most:
            message = f"the server is at its limit of {self._what} ({self._most}); try again shortly"
            raise ApiError(429, "rate_limit_exceeded", message)
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.limits, self.closing = settings, settings.limits, asyncio.Event()
        self.requests = Places(self.limits.requests, "requests", self.closing)
        self.streams = Places(self.limits.streams, "live streams", self.closing)
        self.metrics, self.scratch = Metrics(), settings.data_dir / "diglot-scratch"
        with ExitStack() as stack:
            self._claim_folder(stack)
            self.store = stack.enter_context(Store(settings.data_dir))
            self.loaded = Loaded(settings)
            self.engine = stack.enter_context(SharedEngine(on_batch=self.metrics.batches.observe))
            # A stream needs one to feed it and one to wait for its events.
            self._threads = stack.enter_context(
                ThreadPoolExecutor(self.limits.requests + 2 * self.limits.streams)
            )
            self.jobs = Jobs(self.store, self.loaded, self.engine, self.limits, self.metrics)
            self.learning = Learning(self.store, self.loaded, self.engine, self.scratch)
            stack.callback(self.jobs.close)
            stack.callback(self.learning.close)
            self.close = stack.pop_all().close
        self.metrics.gauge("requests_in_flight", "Under way or waiting", lambda: self.requests.taken)
        self.metrics.gauge("live_streams", "Open streams", lambda: self.streams.taken)
        self.metrics.gauge("jobs_unfinished", "The page's jobs to do", lambda: self.jobs.unfinished)
        self.metrics.gauge("windows_waiting", "Windows that are in no batch yet", lambda: self.engine.waiting)

    def stop_taking_work(self) -> None:
        """The page's jobs and learning leave the cores to requests and streams, which cannot be kept."""
        self.closing.set()
        self.jobs.stop()
        self.learning.stop()

    def in_thread(self, work: Callable[..., Result], *arguments: Any) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def _claim_folder(self, stack: ExitStack) -> None:
        folder = self.settings.data_dir
        folder.mkdir(0o700, parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(folder / "server.lock", timeout=0, thread_local=False))
        except Timeout:
            raise OptionError(f"{folder}: another server keeps its jobs there; give --data-dir") from None
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(0o700)


@dataclass
class Call:
    """A request that has a place. Its `client` is cancelled when the caller leaves."""

    service: Service
    client: Client
    _work: list[asyncio.Future[Any]] = field(default_factory=list)

    def start(self, work: Callable[..., Result], *arguments: Any) -> asyncio.Future[Result]:
        self._work.append(self.service.in_thread(work, *arguments))
        return self._work[-1]

    @asynccontextmanager
    async def watching(self, request: Request) -> AsyncIterator[None]:
        """For after the body is read. It ends when the work has, so that its place stays taken."""

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            self._cancel()

        watcher = asyncio.create_task(watch())
        try:
            yield
        finally:
            watcher.cancel()
            self._cancel()
            await asyncio.gather(*self._work, return_exceptions=True)

    def _cancel(self) -> None:
        if not self.client.cancelled and not all(work.done() for work in self._work):
            self.service.metrics.cancelled.labels("request").inc()
        self.client.cancel()


@dataclass(frozen=True)
class Received:
    call: Call
    form: FormData
    upload: Upload


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


async def _call(request: Request, service: Served) -> AsyncIterator[Call]:
    call = Call(service, service.engine.client())
    with service.requests.one():
        async with call.watching(request):
            yield call


async def _received(request: Request, service: Served) -> AsyncIterator[Received]:
    """A full queue is reported before the upload is read. Past 1 MB the upload goes to disk as it comes."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise invalid("send the audio as multipart/form-data, in a part named file", "file")
    with service.requests.one():
        async with request.form(max_files=1, max_fields=MAX_FIELDS, max_part_size=MAX_FIELD_BYTES) as form:
            file = form.get("file")
            if not isinstance(file, UploadFile):
                raise invalid("send the audio itself, as a file in the part named file", "file")
            if (file.size or 0) > service.limits.upload_bytes:
                raise too_large(service.limits)
            call = Call(service, service.engine.client())
            async with call.watching(request):
                yield Received(call, form, Upload(file.file, file.filename))


Placed = Annotated[Call, Depends(_call)]
Uploaded = Annotated[Received, Depends(_received)]
