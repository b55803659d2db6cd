from dataclasses import replace

import numpy as np
import pytest
from speech import MUSEUM, SCHOOL, WEATHER, say, silence
from threadpoolctl import threadpool_limits

from diglot import Options
from diglot.pipeline.engine import read_now
from diglot.whisper.batch import Job, read_batch
from diglot.whisper.cache import cached_graph
from diglot.whisper.memory import joined, rows_in
from diglot.whisper.model import Whisper
from diglot.whisper.recipes import Recipe
from diglot.whisper.search import Request
from diglot.whisper.shortcuts import Shortcut
from diglot.whisper.thinning import thinned


def log_probs_of(model, memory, text, language="en"):
    tokens = model.vocabulary.prompt(language) + model.vocabulary.encode(" " + text)
    return model.decoding(memory).read(np.array([tokens]), range(3, len(tokens)))[0][0]


def divergence(exact, other):
    return (np.exp(exact) * (exact - other)).sum(axis=1).mean()


@pytest.mark.parametrize(("precision", "most"), [("float32", 1e-6), ("float16", 1e-3), ("int8", 1e-3)])
def test_the_decoder_ignores_the_rows_that_fill_a_memory(precision, most):
    model = Whisper("tiny", precision)
    memory = model.encode([say(WEATHER)], 400)

    filled = joined([memory], 1, 1000)

    assert rows_in(filled) == 1000
    assert divergence(log_probs_of(model, memory, WEATHER), log_probs_of(model, filled, WEATHER)) < most


def test_windows_of_unequal_length_share_a_batch_and_keep_their_results(tiny):
    model = tiny.taking(Shortcut(3))
    jobs = [
        Job(model, say(text), frames, 800, 2, Request("en", most_tokens=30))
        for text, frames in ((WEATHER, 500), (MUSEUM, 800), ("Yes.", 300))
    ]

    for job, batched in zip(jobs, read_batch(jobs), strict=True):
        (alone,) = read_batch([job])
        np.testing.assert_array_equal(alone.log_probs, batched.log_probs)
        assert not batched.attention[:, job.frames // 2 :].any()


def test_the_correction_brings_a_short_window_nearer_to_the_exact_encoder():
    model = Whisper("small")
    bare = model.taking(replace(model.quick.shortcut, correction=None))
    losses = np.zeros(2)
    for text, voice, language in ((WEATHER, "en", "en"), (MUSEUM, "en", "en"), (SCHOOL, "es-419", "es")):
        sound = say(text, voice)
        exact = log_probs_of(model, model.encode([sound]), text, language)
        frames = 2 * (len(sound) // 640 + 25)
        losses += [
            divergence(exact, log_probs_of(view, view.encode([sound], frames), text, language))
            for view in (model.quick, bare)
        ]

    assert losses[0] < losses[1]


def test_thinning_leaves_a_blocks_output_as_it_was_where_the_idle_neurons_are_constant():
    rng = np.random.default_rng(0)
    block = {"fc1.weight": (6, 4), "fc1.bias": (6,), "fc2.weight": (4, 6), "fc2.bias": (4,)}
    block = {name: rng.normal(size=shape).astype(np.float32) for name, shape in block.items()}
    idle, rows = [1, 4], rng.normal(size=(5, 4))
    block["fc1.weight"][idle] = 0
    table = {
        "encoder.layers.0.kept": np.array([0, 2, 3, 5], np.uint16),
        "encoder.layers.0.shift": block["fc2.weight"][:, idle] @ np.tanh(block["fc1.bias"][idle]),
    }

    def output(first, first_bias, second, second_bias):
        return np.tanh(rows @ first.T + first_bias) @ second.T + second_bias

    thin = [thinned(table, f"encoder.layers.0.{name}", tensor) for name, tensor in block.items()]

    assert thin[0].shape == (4, 4)
    np.testing.assert_allclose(output(*thin), output(*block.values()), atol=1e-5)
    assert thinned(table, "encoder.layers.1.fc1.bias", block["fc1.bias"]) is block["fc1.bias"]


def test_a_shortcut_that_only_listens_writes_nothing():
    model = Whisper("base")

    assert (model.quick.merge, model.writer.merge) == (2, 1)


def test_adapters_stay_on_the_encoder_that_stored_ones_were_fitted_to():
    small = Whisper("small").writer

    assert (small.shortcut.layers, small.adapted({}).shortcut.layers) == (6, 12)
    assert small.adapted({}).shortcut.correction is None


@pytest.mark.parametrize(
    ("language", "copies", "expected"),
    [("en", 6, (6, False)), ("cs", 6, (12, False)), ("en", 1, (12, True))],
    ids=["known well", "known poorly", "a lone clip"],
)
def test_hard_speech_is_written_without_the_quick_shortcut(small, language, copies, expected):
    jobs = []

    def engine(some, tick):
        jobs.extend(some)
        return read_now(some, tick)

    sound = np.tile(np.concatenate([say(MUSEUM), silence(1)]), copies)
    list(small.transcribe(sound, Options([language], beams=1), engine=engine))

    assert (jobs[0].model.shortcut.layers, jobs[0].frames == 1500) == expected


def test_a_window_is_cut_down_only_where_that_is_known_to_be_safe(tiny):
    small = Whisper("small").writer

    assert [small.frames_for(seconds) for seconds in (3, 18.49, 29.4)] == [750, 1000, 1500]
    assert tiny.writer.frames_for(3) == 1500


def test_graphs_do_not_depend_on_the_threads_that_build_them(tiny, tmp_path, monkeypatch):
    built = set()
    for threads in (1, 2):
        monkeypatch.setenv("DIGLOT_CACHE", str(tmp_path / str(threads)))
        with threadpool_limits(threads):
            graph = cached_graph(Recipe(tiny.checkpoint, "int8", "decoder"))
        built.add(graph.read_bytes() + graph.with_suffix(".weights").read_bytes())

    assert len(built) == 1
