"""The routes behind the page: jobs, corrections, exports and learning."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import FileResponse, Response

from diglot.formats import format_named, render, report
from diglot.formats.report.sound import MEDIA_TYPE
from diglot.server import corrections
from diglot.server.corrections import Turn
from diglot.server.errors import ApiError, ErrorBody, invalid
from diglot.server.fields import ListeningFields, form_schema
from diglot.server.service import Placed, Served, Service, Uploaded
from diglot.server.store import Job
from diglot.transcript import Transcript

Data = dict[str, Any]
Change = tuple[Sequence[Turn], Sequence[Turn]]  # the turns to retire, and those to add

router = APIRouter(tags=["Page"], responses={"4XX": {"model": ErrorBody}})


class Amendment(BaseModel):
    """Only what is given changes. `confirm` says that the turn is now right in all."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    language: str | None = Field(None, max_length=100)
    speaker: str | None = Field(None, max_length=200)
    text: str | None = Field(None, max_length=20_000)
    start: float | None = None
    end: float | None = None
    confirm: bool = False


@router.get("/jobs")
def list_jobs(service: Served) -> list[Data]:
    """The latest first."""
    return [_summary(service, job) for job in service.store.jobs()]


@router.post("/jobs", status_code=202, openapi_extra=form_schema(ListeningFields))
async def add_job(received: Uploaded) -> Data:
    """Keep a recording, and transcribe it in the background."""
    service, fields = received.call.service, ListeningFields.of(received.form)
    return await received.call.start(lambda: _summary(service, service.jobs.add(received.upload, fields)))


@router.get("/jobs/{job}")
def get_job(job: str, service: Served, after: Annotated[int, Query(ge=0, lt=1 << 62)] = 0) -> Data:
    """With its turns: while it runs, those whose id is above `after`; once done, all, and their view."""
    found = service.store.job(job)
    if found.status == "done":
        return _review(service, found)
    return {**_summary(service, found), "turns": list(map(_turn_data, service.store.turns(job, after)))}


@router.delete("/jobs/{job}", status_code=204)
def delete_job(job: str, service: Served) -> None:
    """Stop it, and delete its sound, text and corrections. What the profile has learned stays."""
    service.jobs.delete(job)


@router.get("/jobs/{job}/sound")
def get_sound(job: str, service: Served) -> Response:
    return FileResponse(service.jobs.playable(_done(service, job)), media_type=MEDIA_TYPE)


@router.get("/jobs/{job}/export")
def export(job: str, format: str, service: Served) -> Response:
    """The corrected transcript, in any format that diglot writes."""
    found, chosen = _done(service, job), format_named(format)
    transcript = _transcript(found, service.store.turns(job))
    if chosen.name == "html":  # the format itself would look for a file by the client's name for it
        content = report.render(transcript, sound=service.jobs.playable(found).read_bytes()).encode()
    else:
        content = render(transcript, chosen)
    name = quote(PurePath(found.name).stem + chosen.extension)
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{name}"}
    return Response(content, headers=headers, media_type="application/octet-stream")


@router.patch("/jobs/{job}/turns/{turn}")
def amend_turn(job: str, turn: int, amendment: Amendment, service: Served) -> Data:
    """Correct or confirm a turn. Like every edit, it gives the turn a new id, which is `selected`."""
    given = amendment.model_dump(exclude_none=True, exclude={"confirm"})
    duration = service.store.job(job).about.duration or 0

    def change(old: Turn, turns: list[Turn]) -> Change:
        return [old], [corrections.amended(old, given, duration, amendment.confirm)]

    return _edit(service, job, turn, change)


@router.delete("/jobs/{job}/turns/{turn}")
def remove_turn(job: str, turn: int, service: Served) -> Data:
    return _edit(service, job, turn, lambda old, turns: ([old], []))


@router.post("/jobs/{job}/turns/{turn}/split")
def split_turn(
    job: str, turn: int, position: Annotated[int, Body(embed=True, ge=0)], service: Served
) -> Data:
    """Before the character at `position`, counted in code points."""
    return _edit(service, job, turn, lambda old, turns: ([old], corrections.split(old, position)))


@router.post("/jobs/{job}/turns/{turn}/merge")
def merge_turn(job: str, turn: int, service: Served) -> Data:
    """With the next one of its channel."""

    def change(old: Turn, turns: list[Turn]) -> Change:
        for other in turns[turns.index(old) + 1 :]:
            if other.segment.channel == old.segment.channel:
                return [old, other], [corrections.merged(old, other)]
        raise invalid("there is no turn after this one")

    return _edit(service, job, turn, change)


@router.post("/jobs/{job}/turns/{turn}/rename")
def rename_speaker(
    job: str, turn: int, name: Annotated[str, Body(embed=True, max_length=200)], service: Served
) -> Data:
    """Rename this turn's speaker in every turn of the job."""

    def change(old: Turn, turns: list[Turn]) -> Change:
        theirs = [
            old,
            *(each for each in turns if each is not old and each.segment.speaker == old.segment.speaker),
        ]
        return theirs, [corrections.renamed(each, name) for each in theirs]

    return _edit(service, job, turn, change)


@router.get("/jobs/{job}/turns/{turn}/reading")
async def read_turn_again(job: str, turn: int, call: Placed) -> Data:
    """The turn transcribed anew, as after its language or times were corrected. Nothing is saved."""
    service = call.service

    def read() -> str:
        segment = _find(service.store.turns(job), turn).segment
        return service.jobs.read_again(_done(service, job), segment, call.client)

    return {"text": await call.start(read)}


@router.post("/jobs/{job}/undo")
def undo_edit(job: str, service: Served) -> Data:
    found = _done(service, job)
    return _review(service, found, service.store.undo(job))


@router.get("/learning")
def get_learning(service: Served) -> Data:
    """What there is to learn from, and how the latest learning goes or went."""
    return service.learning.state()


@router.post("/learning", status_code=202)
def learn(service: Served) -> Data:
    """Adapt the profile to the corrections of all jobs, in the background."""
    service.learning.start()
    return service.learning.state()


@router.post("/learning/undo")
def undo_learning(service: Served) -> Data:
    service.learning.undo()
    return service.learning.state()


def _done(service: Service, job: str) -> Job:
    found = service.store.job(job)
    if found.status != "done":
        raise ApiError(409, "job_not_done", f"the job is not done: it is {found.status}")
    return found


def _find(turns: list[Turn], turn: int) -> Turn:
    if found := next((each for each in turns if each.id == turn), None):
        return found
    raise ApiError(409, "turn_changed", "that turn has been changed meanwhile, perhaps in another tab")


def _edit(service: Service, job: str, turn: int, change: Callable[[Turn, list[Turn]], Change]) -> Data:
    found = _done(service, job)
    return _review(service, found, service.store.edit(job, lambda turns: change(_find(turns, turn), turns)))


def _summary(service: Service, job: Job) -> Data:
    return {
        **{name: getattr(job, name) for name in ("id", "name", "status", "created", "error")},
        "duration": job.about.duration,
        "done_s": service.jobs.progress.get(job.id),
        "counts": service.store.counts(job.id),
    }


def _review(service: Service, job: Job, touched: Sequence[int] = ()) -> Data:
    turns = service.store.turns(job.id)
    return {
        **_summary(service, job),
        "turns": list(map(_turn_data, turns)),
        "view": report.view_data(_transcript(job, turns), by_segment=True),
        "selected": touched[0] if touched else None,
    }


def _transcript(job: Job, turns: list[Turn]) -> Transcript:
    return replace(job.about, audio=job.name, segments=tuple(turn.segment for turn in turns))


def _turn_data(turn: Turn) -> Data:
    names = "start", "end", "text", "language", "language_confidence", "speaker"
    labels = {name: getattr(turn.segment, name) for name in names}
    return {"id": turn.id, **labels, "checked": sorted(turn.checked), "sureness": round(turn.sureness, 4)}
