"""The API as OpenAI's own package sees it. Answers are validated against that package's types."""

import openai
import pysubs2
import pytest
import webvtt
from openai.types import audio
from serving import two_sentences, wav
from speech import EXAMPLE, MUSEUM, SCHOOL, WEATHER, say, silence


@pytest.fixture(scope="module")
def client(server):
    direct = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0, http_client=direct)


@pytest.fixture(scope="module")
def ask(client):
    usual = {"model": "whisper-1", "file": ("two.wav", wav(two_sentences())), "language": "en"}
    return lambda **fields: client.audio.transcriptions.create(**usual | fields)


def valid(kind, answer):
    return kind.model_validate(answer.to_dict())


def test_models(client):
    assert [valid(openai.types.Model, model).id for model in client.models.list()] == ["base"]
    assert client.models.retrieve("base").id == "base"


def test_json_and_text(ask):
    answer = valid(audio.Transcription, ask(include=["logprobs"], chunking_strategy={"type": "server_vad"}))

    assert answer.text == f"{WEATHER} {MUSEUM}"
    assert [language.code for language in answer.languages] == ["en"]
    assert answer.usage.seconds == -(-len(two_sentences()) // 16_000)
    assert [each.token for each in answer.logprobs] == answer.text.split()
    assert ask(response_format="text", model="base") == f"{answer.text}\n"


def test_subtitles(ask):
    cues = pysubs2.SSAFile.from_string(ask(response_format="srt"), format_="srt")
    captions = webvtt.from_string(ask(response_format="vtt"))

    assert [" ".join(cue.plaintext.split()) for cue in cues] == [WEATHER, MUSEUM]
    assert [" ".join(caption.text.split()) for caption in captions] == [WEATHER, MUSEUM]


def test_verbose_json_labels_each_segment(ask):
    asked = {
        "languages": ["en", "es"],
        "timestamp_granularities": ["word", "segment"],
        "language": openai.omit,
    }
    answer = valid(audio.TranscriptionVerbose, ask(file=EXAMPLE, response_format="verbose_json", **asked))

    assert answer.language == "english"
    assert {each.language for each in answer.segments if 3.3 < each.start < 8} == {"es"}
    assert all(
        each.speaker and 0.5 < each.language_confidence <= 1 and each.topic is None
        for each in answer.segments
    )
    assert all(-2 < each.avg_logprob < 0 and each.tokens for each in answer.segments)
    assert [word.word for word in answer.words] == answer.text.split()
    assert answer.words[-1].end == pytest.approx(answer.duration, abs=0.6)


def test_diarized_json_letters_strangers_and_keeps_names(ask):
    answer = valid(audio.TranscriptionDiarized, ask(response_format="diarized_json"))
    named = ask(response_format="diarized_json", extra_body={"channel_names": ["Ana"]}, stream=True)

    assert [(each.speaker, each.text) for each in answer.segments] == [("A", WEATHER), ("A", MUSEUM)]
    events = [event for event in named if event.type == "transcript.text.segment"]
    assert [valid(audio.TranscriptionTextSegmentEvent, event).speaker for event in events] == ["Ana", "Ana"]


def test_streamed_deltas_add_up_to_the_text(ask):
    *deltas, done = ask(stream=True)

    assert [valid(audio.TranscriptionTextDeltaEvent, delta).delta for delta in deltas] == [
        WEATHER,
        f" {MUSEUM}",
    ]
    assert valid(audio.TranscriptionTextDoneEvent, done).text == f"{WEATHER} {MUSEUM}"


def test_keywords_and_the_prompt_steer_spelling(ask):
    file = "name.wav", wav(say("I spoke to Katherine about the weather yesterday."))

    assert "Kathryn" not in ask(file=file).text
    assert "Kathryn" in ask(file=file, keywords=["Kathryn"], temperature=0).text
    assert "Kathryn" in ask(file=file, prompt="Kathryn came. Kathryn is my friend. I like Kathryn.").text


@pytest.mark.parametrize(
    ("fields", "kind", "param", "cause"),
    [
        ({"model": "openai/whisper-large-v3"}, openai.NotFoundError, "model", "use base"),
        ({"model": "../../tmp"}, openai.NotFoundError, "model", "not served"),
        (
            {"file": ("a.wav", b"plain words, not sound")},
            openai.BadRequestError,
            "file",
            "a.wav: this is text",
        ),
        ({"file": ("a.mp3", b"")}, openai.BadRequestError, "file", "is empty"),
        ({"language": "Spanihs"}, openai.BadRequestError, None, "did you mean Spanish"),
        ({"language": "kab", "stream": True}, openai.BadRequestError, None, "no such language"),
        ({"languages": ["es"]}, openai.BadRequestError, "language", "not both"),
        ({"temperature": 1.5}, openai.BadRequestError, "temperature", "less than or equal to 1"),
        ({"response_format": "docx"}, openai.BadRequestError, "response_format", "diarized_json"),
        (
            {"timestamp_granularities": ["word"]},
            openai.BadRequestError,
            "timestamp_granularities",
            "verbose_json",
        ),
        ({"response_format": "srt", "stream": True}, openai.BadRequestError, "stream", "cannot be streamed"),
        ({"known_speaker_names": ["Ana"]}, openai.BadRequestError, "known_speaker_names", "adapt voices"),
    ],
)
def test_refusals_have_openais_shape(ask, fields, kind, param, cause):
    with pytest.raises(kind) as raised:
        ask(**fields)

    error = openai.types.ErrorObject.model_validate(raised.value.body)
    assert (error.type, error.param) == ("invalid_request_error", param)
    assert cause in error.message


def test_identification(server):
    def identify(samples, **fields):
        return server.http.post("/v1/audio/identifications", files={"file": wav(samples)}, data=fields).json()

    spoken = identify(say(SCHOOL, "es"), languages="en,es", target="en")
    silent = identify(silence(2))

    assert (spoken["language"], spoken["detected"], list(spoken["scores"])) == ("es", False, ["es", "en"])
    assert (silent["language"], silent["accepted"]) == (None, False)
