"""Live captions over a WebSocket: binary messages of sound in, JSON events out."""

import asyncio
import json
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from fastapi import APIRouter
from starlette.websockets import WebSocket, WebSocketDisconnect

from diglot.pipeline.events import Behind, Event, Final, as_data
from diglot.pipeline.live import LiveStream
from diglot.server.errors import ApiError, explain, invalid
from diglot.server.fields import LiveFields
from diglot.server.jobs import Recorder
from diglot.server.loaded import public_name
from diglot.server.service import Served, Service

_NORMAL, _GOING_AWAY, _REFUSED, _FAULT = 1000, 1001, 1008, 1011  # RFC 6455
_LAST_SOUND_S = 0.5  # at a shutdown, for what is on its way

router = APIRouter()


@router.websocket("/v1/audio/live")
async def live(socket: WebSocket, service: Served) -> None:
    with ExitStack() as place:
        try:
            place.enter_context(service.streams.one())
        except ApiError as error:
            return await socket.send_denial_response(error.response())
        await socket.accept()
        with suppress(WebSocketDisconnect, TimeoutError):
            await _Captions(socket, service).run()


class _Captions:
    def __init__(self, socket: WebSocket, service: Service) -> None:
        self._socket, self._service = socket, service
        self._recorder: Recorder | None = None
        self._resources = ExitStack()
        self._reason = "end"  # why the sound stopped
        self._refusal: ApiError | None = None

    async def run(self) -> None:
        """Whatever stops the sound, a client that is still there gets the text of all that was taken."""
        try:
            stream = await self._service.in_thread(self._open)
            await self._serve(stream)
        except (WebSocketDisconnect, TimeoutError):
            self._service.metrics.cancelled.labels("live").inc()
            raise
        except Exception as error:
            self._refusal = explain(error)
        finally:
            await self._service.in_thread(self._resources.close)
        if self._refusal:
            await self._send({"type": "error", **self._refusal.body()})
            return await self._socket.close(_FAULT if self._refusal.status >= 500 else _REFUSED)
        await self._send({"type": "done", "duration": round(stream.seconds, 2), "reason": self._reason})
        await self._socket.close(_GOING_AWAY if self._reason == "shutdown" else _NORMAL)

    def _open(self) -> LiveStream:
        fields = LiveFields.of(self._socket.query_params)
        transcriber, options = self._service.loaded.named(fields.model, live=True), fields.options()
        stream = LiveStream(
            transcriber,
            replace(options, online=True),
            self._service.engine,
            provisional=fields.provisional,
            record=lambda samples: self._recorder.write(samples) if self._recorder else None,
        )
        self._resources.enter_context(stream)
        if fields.keep:
            self._recorder = self._resources.enter_context(
                self._service.jobs.record(fields.keep, fields, stream)
            )
        self._resources.callback(lambda: self._service.metrics.audio.labels("live").inc(stream.seconds))
        return stream

    async def _serve(self, stream: LiveStream) -> None:
        job = {"job": self._recorder.job} if self._recorder else {}
        await self._send({"type": "ready", "model": public_name(stream.about().model or ""), **job})
        listening = asyncio.create_task(self._listen(stream))
        try:
            while event := await self._service.in_thread(self._next_event, stream):
                await self._send(as_data(event))
        finally:
            listening.cancel()
            await asyncio.wait([listening])
        if self._recorder:
            await self._service.in_thread(self._recorder.finish)

    def _next_event(self, stream: LiveStream) -> Event | None:
        event = next(stream, None)
        if isinstance(event, Final) and self._recorder:
            self._recorder.add(event.segment)
        if isinstance(event, Behind) and event.seconds:
            self._service.metrics.behind.inc()
        return event

    async def _listen(self, stream: LiveStream) -> None:
        try:
            try:
                await self._take_sound(stream)
            except ApiError as error:
                self._refusal = error
            await self._service.in_thread(stream.end)
            while True:  # only to learn whether the client leaves
                await self._receive()
        except Exception as error:
            stream.cancel(error)

    async def _take_sound(self, stream: LiveStream) -> None:
        limits, closing = self._service.limits, asyncio.create_task(self._closing())
        try:
            while stream.seconds < limits.stream_s and not closing.done():
                message = asyncio.create_task(self._receive())
                try:
                    await asyncio.wait(
                        [message, closing], timeout=limits.idle_s, return_when="FIRST_COMPLETED"
                    )
                finally:
                    message.cancel()
                if not message.done():
                    break
                if isinstance(sound := message.result(), str):
                    return _check_is_end(sound)
                await self._service.in_thread(stream.feed, sound)
            self._reason = (
                "shutdown" if closing.done() else "idle" if stream.seconds < limits.stream_s else "limit"
            )
        finally:
            closing.cancel()

    async def _closing(self) -> None:
        await self._service.closing.wait()
        await asyncio.sleep(_LAST_SOUND_S)

    async def _receive(self) -> bytes | str:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect(message["code"])
        return message.get("text") or message.get("bytes") or b""

    async def _send(self, data: dict[str, Any]) -> None:
        """A client that has stopped reading counts as gone."""
        await asyncio.wait_for(self._socket.send_json(data), self._service.limits.idle_s)


def _check_is_end(text: str) -> None:
    with suppress(ValueError, RecursionError):
        if json.loads(text) == {"type": "end"}:
            return
    raise invalid('send sound as binary messages, and then the text {"type": "end"}')
