import json
import os
import resource
import shutil
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file, save_file
from speech import WEATHER, say
from tokenizers import Tokenizer

from diglot import ModelError, Transcriber
from diglot.whisper.model import Whisper

LOAD = [sys.executable, "-c", "from diglot.whisper.model import Whisper; Whisper('tiny').load()"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, tiny):
    monkeypatch.setenv("DIGLOT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path, tiny):
    """A checkpoint with no weights yet."""
    return shutil.copytree(
        tiny.checkpoint.folder, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors")
    )


def as_old_fine_tune(folder, tensors):
    torch.save({name: tensor.half() for name, tensor in tensors.items()}, folder / "pytorch_model.bin")
    Tokenizer.from_file(str(folder / "tokenizer.json")).model.save(str(folder))
    for name in ("generation_config.json", "tokenizer.json"):
        (folder / name).unlink()


def as_bfloat16_shards(folder, tensors):
    shards = {name: f"part-{index % 2}.safetensors" for index, name in enumerate(tensors)}
    for file in set(shards.values()):
        save_file({name: tensors[name].bfloat16() for name in tensors if shards[name] == file}, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))


@pytest.mark.parametrize("save", [as_old_fine_tune, as_bfloat16_shards])
def test_a_checkpoint_as_the_community_saves_it_transcribes(folder, tiny, save):
    save(folder, load_file(tiny.checkpoint.weight_files[0]))

    (segment,) = Transcriber(folder).transcribe(say(WEATHER))

    assert segment.language == "en"
    assert "in the north tomorrow" in segment.text


def test_a_pickle_cannot_run_code(folder, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": Payload()}, folder / "pytorch_model.bin")

    with pytest.raises(ModelError, match="not a tensor"):
        Whisper(folder)
    assert not (tmp_path / "ran").exists()


def test_missing_and_damaged_weights_are_named(folder, tiny):
    with pytest.raises(ModelError, match="weights are missing"):
        Whisper(folder)
    (folder / "model.safetensors").write_bytes(tiny.checkpoint.weight_files[0].read_bytes()[:100_000])
    with pytest.raises(ModelError, match=r"model\.safetensors: cannot read the weights"):
        Whisper(folder)


@pytest.mark.parametrize(
    ("name", "message"), [("smal", "did you mean small"), ("./nowhere", "no such model or folder")]
)
def test_an_unknown_model_is_named(name, message):
    with pytest.raises(ModelError, match=message):
        Whisper(name)


def entries(cache):
    return [path for path in cache.iterdir() if path.is_dir()]


def test_first_runs_at_the_same_time_share_their_entries(cache):
    processes = [subprocess.Popen(LOAD) for _ in range(3)]

    assert [process.wait() for process in processes] == [0, 0, 0]
    assert sorted(entry.name.split("-")[2] for entry in entries(cache)) == ["decoder", "encoder"]


def test_a_killed_first_run_leaves_nothing_that_is_trusted(cache):
    process = subprocess.Popen(LOAD)
    while process.poll() is None and not list(cache.glob("*/graph.weights")):
        time.sleep(0.002)
    process.kill()
    process.wait()

    assert not list(cache.glob("*/sizes.json"))
    assert subprocess.run(LOAD).returncode == 0


def test_a_damaged_entry_is_built_again(cache):
    Whisper("tiny")
    (weights,) = cache.glob("*-decoder-*/graph.weights")
    size = weights.stat().st_size
    os.truncate(weights, size // 2)

    Whisper("tiny").load()

    assert weights.stat().st_size == size


def test_no_room_for_the_graphs_is_an_error_and_leaves_no_entry(cache):
    result = subprocess.run(
        LOAD,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2),
    )

    assert "cannot store the model's graphs: File too large" in result.stderr
    assert entries(cache) == []
