"""What a request may ask, in a form or a query."""

from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import BaseModel, Field
from starlette.datastructures import ImmutableMultiDict

from diglot.audio import AudioOptions
from diglot.pipeline.options import Options
from diglot.server.errors import invalid
from diglot.server.settings import MAX_CHANNELS
from diglot.speakers.options import SpeakerOptions
from diglot.text.options import TextOptions

ResponseFormat = Literal["json", "text", "srt", "vtt", "verbose_json", "diarized_json"]


class AudioFields(BaseModel):
    model: str | None = Field(None, description="A served model, or one of OpenAI's names for the default")
    language: str | None = Field(None, description="The one language to write in")
    languages: list[str] = Field([], description="The candidates. Without any, diglot finds them")
    raw_format: str | None = Field(None, description="For audio with no header: mulaw, alaw, s16le...")
    sample_rate: int | None = Field(None, description="Of audio with no header, in Hz")
    raw_channels: int = Field(1, ge=1, le=MAX_CHANNELS, description="Of audio with no header")
    channel_names: list[str] = Field([], description="Who is on each channel")

    @classmethod
    def of(cls, given: ImmutableMultiDict[str, Any]) -> Self:
        """A list is a repeated field, with or without `[]` after its name. An empty field is left out."""
        values: dict[str, Any] = {}
        for key, value in given.multi_items():
            name = key.partition("[")[0]
            if name in cls.model_fields and value != "":
                is_list = get_origin(cls.model_fields[name].annotation) is list
                values[name] = [*values.get(name, ()), value] if is_list else value
        return cls.model_validate(values)

    def candidates(self) -> list[str]:
        if self.language and self.languages:
            raise invalid("give language or languages, not both", "language")
        return _items(self.languages or [self.language or ""])

    def audio(self) -> AudioOptions:
        return AudioOptions(
            channel_names=tuple(_items(self.channel_names)),
            raw_format=self.raw_format,
            sample_rate=self.sample_rate,
            raw_channels=self.raw_channels,
        )


class ListeningFields(AudioFields):
    keywords: list[str] = Field([], description="Names and terms, spelled as they should come out")
    prompt: str = Field("", description="Text that is taken to precede the speech")
    temperature: Annotated[float, Field(ge=0, le=1, description="Above zero, words are sampled")] = 0
    speakers: int | None = Field(None, ge=0, description="How many there are, if known. 0: do not label them")

    def options(self) -> Options:
        text = TextOptions(self.keywords, self.prompt, self.temperature)
        speakers = SpeakerOptions(label=self.speakers != 0, count=self.speakers or None)
        return Options(self.candidates(), self.audio(), text=text, speakers=speakers)


class TranscriptionFields(ListeningFields):
    response_format: ResponseFormat = "json"
    timestamp_granularities: list[Literal["word", "segment"]] = Field([], description="For verbose_json")
    stream: bool = Field(False, description="Send the text as server-sent events")
    include: list[Literal["logprobs"]] = Field([], description="For json: a log-probability for each word")
    known_speaker_names: list[str] = Field([], description="Refused: enrol speakers in the profile")

    def check(self) -> None:
        if self.timestamp_granularities and self.response_format != "verbose_json":
            raise invalid("timestamp_granularities needs the format verbose_json", "timestamp_granularities")
        if self.stream and self.response_format not in ("json", "text", "diarized_json"):
            raise invalid(f"{self.response_format} cannot be streamed; json and diarized_json can", "stream")
        if self.known_speaker_names:
            message = "speakers are known from the server's profile; enrol them with `diglot adapt voices`"
            raise invalid(message, "known_speaker_names")


class LiveFields(ListeningFields):
    raw_format: str = "sln16"  # 16-bit PCM at 16 kHz
    provisional: bool = True
    keep: str | None = None  # the name of a job of the page, to keep the sound and the text in


def form_schema(fields: type[AudioFields]) -> dict[str, Any]:
    """For OpenAPI, since the form is read by hand: only after the request has been given a place."""
    properties: dict[str, Any] = {"file": {"type": "string", "format": "binary"}}
    for name, schema in fields.model_json_schema()["properties"].items():
        plain = {key: value for key, value in schema.items() if key != "anyOf"} | schema.get("anyOf", [{}])[0]
        empty = {"default": ""} if plain.get("default") is None else {}  # or the docs' form invents a value
        properties[f"{name}[]" if plain.get("type") == "array" else name] = plain | empty
    content = {"schema": {"type": "object", "required": ["file"], "properties": properties}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": content}}}


def _items(values: list[str]) -> list[str]:
    return [item for value in values for item in value.split(",") if item.strip()]
