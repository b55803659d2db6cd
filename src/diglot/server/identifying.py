"""Which language a recording is in. OpenAI's reference has no such route."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from diglot.language.identification import Identification
from diglot.pipeline.identifier import IdentifyOptions
from diglot.server.errors import ErrorBody
from diglot.server.fields import AudioFields, form_schema
from diglot.server.service import Received, Uploaded
from diglot.server.uploads import check_duration, limited_progress

_USUAL = IdentifyOptions()

router = APIRouter(prefix="/v1", tags=["API"], responses={"4XX": {"model": ErrorBody}})


class IdentificationFields(AudioFields):
    target: str | None = Field(None, description="Also test whether the recording is in this language")
    false_alarm_rate: float = Field(_USUAL.false_alarm_rate, description="Of that test")
    timeline: bool = Field(_USUAL.timeline, description="If false, only the first speech is heard")


@router.post(
    "/audio/identifications", openapi_extra=form_schema(IdentificationFields), response_model=Identification
)
async def identify(received: Uploaded) -> Any:
    """The likeliest language, its confidence, whether to accept it, and each language's share and turns."""
    return await received.call.start(_identify, received)


def _identify(received: Received) -> dict[str, Any]:
    service, client, upload = received.call.service, received.call.client, received.upload
    fields = IdentificationFields.of(received.form)
    options = IdentifyOptions(
        fields.candidates(),
        fields.audio(),
        target=fields.target,
        false_alarm_rate=fields.false_alarm_rate,
        timeline=fields.timeline,
    )
    identifier = service.loaded.identifier(fields.model)
    client.expect(upload.probe(options.audio, service.limits) or 0)
    with client.turn():
        found = identifier.identify(upload.rewound(), options, limited_progress(client, service.limits))
    check_duration(found.duration, service.limits.duration_s)
    service.metrics.audio.labels("identification").inc(found.duration)
    return found.as_data() | {"path": upload.name}
