"""The float16 graphs that GPUs run, checked on the CPU."""

import numpy as np
import onnxruntime
import pytest
from speech import EXAMPLE, MUSEUM, SCHOOL, WEATHER, diglot, say

from diglot import OptionError, Options, Transcriber
from diglot.runtime import Device, open_session
from diglot.whisper.adapters import shapes
from diglot.whisper.cache import cached_graph
from diglot.whisper.model import Whisper
from diglot.whisper.recipes import Recipe
from diglot.whisper.search import Request, search

no_gpu = pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="has CUDA"
)


@pytest.fixture(scope="module")
def models():
    return Whisper("tiny", "float32"), Whisper("tiny", "float16")


def decoded(model, beams):
    """Texts of unequal length, so that windows are dropped and the cache grows."""
    sounds = [say("Yes."), say(f"{WEATHER} {MUSEUM}"), say(SCHOOL, "es-419")]
    return search(
        model, model.encode(sounds, 600), [Request(one, most_tokens=40) for one in ("en", "en", "es")], beams
    )


@pytest.mark.parametrize("beams", [1, 3])
def test_float16_finds_the_words_and_times_of_float32(models, beams):
    exact, halved = (decoded(model, beams) for model in models)

    assert len(exact[1].tokens) > 16
    for one, other in zip(exact, halved, strict=True):
        assert other.tokens == one.tokens
        np.testing.assert_allclose(other.log_probs, one.log_probs, atol=0.05)
        np.testing.assert_allclose(other.attention, one.attention, atol=0.01)


def test_float16_takes_adapters_and_gives_layers(models):
    rng = np.random.default_rng(0)
    adapters = {
        name: rng.normal(0, 0.02, shape).astype(np.float32)
        for name, shape in shapes(models[0].dimensions).items()
    }

    def outputs(model):
        memory, (layer,) = model.encode_with_layers([say(WEATHER)], [4], 300)
        return layer, np.exp(model.decoding(memory).read(np.array([model.vocabulary.prompt("en")]))[0])

    for exact, halved in zip(*(outputs(model.adapted(adapters)) for model in models), strict=True):
        assert np.abs(halved - exact).sum() < 0.03 * np.abs(exact).sum()


def test_transcription_runs_in_float16():
    segments = Transcriber("tiny", precision="float16").transcribe(say(WEATHER), Options("en", beams=1))

    assert "tomorrow" in " ".join(segment.text for segment in segments)


@no_gpu
@pytest.mark.parametrize("command", ["transcribe", "identify"])
def test_a_gpu_that_is_not_there_is_a_clear_error(command):
    result = diglot(command, EXAMPLE, "--model", "tiny", "--device", "cuda")

    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("error: cannot use cuda: this ONNX Runtime has no CUDA")


@no_gpu
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_never_falls_back_to_the_cpu_unasked(tiny):
    with pytest.raises(OptionError, match="cannot use cuda:1: no such GPU"):
        open_session(cached_graph(Recipe(tiny.checkpoint, "int8", "encoder")), 1, Device("cuda", 1))


def test_an_unknown_device_is_refused():
    with pytest.raises(OptionError, match="unknown device 'tpu'"):
        Transcriber("tiny", device="tpu")
