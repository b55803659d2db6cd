"""The routes under /v1, which follow OpenAI's reference."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from diglot.formats import render
from diglot.formats.characters import join_words
from diglot.pipeline.transcriber import Transcriber
from diglot.server import answers
from diglot.server.errors import ErrorBody, explain
from diglot.server.fields import TranscriptionFields, form_schema
from diglot.server.loaded import public_name
from diglot.server.service import Received, Served, Uploaded
from diglot.server.uploads import limited_progress
from diglot.transcript import Segment, Transcript

_KEEP_ALIVE_S = 10.0
_STARTED = int(time.time())

router = APIRouter(prefix="/v1", tags=["API"], responses={"4XX": {"model": ErrorBody}})


class Model(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = _STARTED
    owned_by: str = "diglot"


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


@router.get("/models")
def list_models(service: Served) -> ModelList:
    """The default model comes first."""
    return ModelList(data=[Model(id=public_name(transcriber.name)) for transcriber in service.loaded.all()])


@router.get("/models/{model:path}")
def retrieve_model(model: str, service: Served) -> Model:
    service.loaded.named(model)
    return Model(id=model)


@router.post(
    "/audio/transcriptions",
    openapi_extra=form_schema(TranscriptionFields),
    responses={
        200: {
            "model": answers.Plain | answers.WithLogprobs | answers.Verbose | answers.Diarized,
            "content": {"text/plain": {}, "text/event-stream": {}},
        }
    },
)
async def transcribe(received: Uploaded) -> Response:
    """Write down a recording, each turn in the language that was spoken."""
    work = await received.call.start(_Work, received)
    if work.fields.stream:
        events = _events(received, work)
        return StreamingResponse(events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
    return await received.call.start(lambda: _answer(work.run(), work.fields, work.transcriber))


class _Work:
    """Checks all that can be checked before an answer begins."""

    def __init__(self, received: Received) -> None:
        self._service, self._client, self._upload = (
            received.call.service,
            received.call.client,
            received.upload,
        )
        self.fields = TranscriptionFields.of(received.form)
        self.fields.check()
        self.transcriber, self._options = self._service.loaded.named(self.fields.model), self.fields.options()
        self.transcriber.labeller(self._options)  # which refuses a language that it lacks
        self._client.expect(self._upload.probe(self._options.audio, self._service.limits) or 0)

    def run(self, found: Callable[[Segment], object] = lambda segment: None) -> Transcript:
        client, segments = self._client, []
        progress = limited_progress(client, self._service.limits)
        with (
            client.turn(),
            self.transcriber.transcribe(
                self._upload.rewound(), self._options, progress, client, eager=self.fields.stream
            ) as transcription,
        ):
            for segment in transcription:
                segments.append(segment)
                found(segment)
            transcript = replace(transcription.transcript(), segments=tuple(segments))
        self._service.metrics.audio.labels("request").inc(transcript.duration or 0)
        return transcript


def _answer(transcript: Transcript, fields: TranscriptionFields, transcriber: Transcriber) -> Response:
    answer: BaseModel
    match fields.response_format:
        case "text":
            return PlainTextResponse(answers.plain(transcript).text + "\n")
        case "srt" | "vtt":
            return PlainTextResponse(render(transcript, fields.response_format))
        case "verbose_json":
            words = "word" in fields.timestamp_granularities
            answer = answers.verbose(transcript, transcriber.whisper.vocabulary, fields.temperature, words)
        case "diarized_json":
            answer = answers.diarized(transcript, answers.SpeakerNames())
        case "json":
            answer = answers.with_logprobs(transcript) if fields.include else answers.plain(transcript)
    return Response(answer.model_dump_json(), media_type="application/json")


async def _events(received: Received, work: _Work) -> AsyncIterator[str]:
    """The work runs ahead of a slow reader, so that it holds up no one else."""
    loop, found = asyncio.get_running_loop(), asyncio.Queue[Segment | None]()
    result = received.call.start(
        work.run, lambda segment: loop.call_soon_threadsafe(found.put_nowait, segment)
    )
    result.add_done_callback(lambda _: found.put_nowait(None))
    deltas = _Deltas(work.fields)
    while True:
        try:
            segment = await asyncio.wait_for(found.get(), _KEEP_ALIVE_S)
        except TimeoutError:
            yield ": working\n\n"
            continue
        if segment is None:
            break
        yield "".join(map(_event, deltas.of(segment)))
    try:
        whole = answers.with_logprobs(await result) if work.fields.include else answers.plain(await result)
        # Here the reference counts usage only in tokens.
        yield _event({"type": "transcript.text.done", **whole.model_dump(exclude={"usage"})})
    except Exception as error:
        yield _event({"type": "error", **explain(error).body()})
    yield "data: [DONE]\n\n"


class _Deltas:
    """Joined, they are the whole text."""

    def __init__(self, fields: TranscriptionFields) -> None:
        self._fields, self._speakers = fields, answers.SpeakerNames()
        self._count, self._last = 0, ""

    def of(self, segment: Segment) -> list[dict[str, Any]]:
        text = join_words([self._last, segment.text]).removeprefix(self._last)
        whole = answers.diarized_segment(self._count, segment, self._speakers)
        self._count, self._last = self._count + 1, segment.text or self._last
        delta = {"type": "transcript.text.delta", "delta": text, "language": segment.language}
        logprobs = [each.model_dump() for each in answers.logprobs([segment])]
        extra = {"logprobs": logprobs} if self._fields.include else {}
        if self._fields.response_format == "diarized_json":
            return [delta | {"segment_id": whole.id}, whole.model_dump()]
        return [delta | extra]


def _event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"
