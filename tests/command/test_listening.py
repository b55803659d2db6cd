"""`diglot transcribe` and `diglot align`, as processes."""

import json
import os
import pty
import resource
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from audio.media import encode, encode_piped
from speech import DIGLOT, EXAMPLE, MUSEUM, WEATHER, diglot, say, silence

QUICK = ("--model", "tiny", "--languages", "en")


@pytest.fixture(autouse=True)
def _downloaded(tiny):
    pass


@pytest.fixture
def clip(tmp_path):
    return encode(tmp_path / "clip.wav", say(WEATHER))


def test_json_has_the_promised_fields():
    result = diglot("transcribe", "-", "-f", "json", *QUICK, stdin=encode_piped(say(WEATHER), "-f wav"))

    transcript = json.loads(result.stdout)
    (segment,) = transcript["segments"]
    assert segment.keys() >= {
        "start",
        "end",
        "text",
        "language",
        "language_confidence",
        "speaker",
        "topic",
        "words",
    }
    assert "in the north tomorrow" in segment["text"]
    assert (transcript["model"], transcript["settings"]["languages"], result.stderr) == ("tiny", ["en"], "")


def test_bad_files_do_not_stop_the_rest_and_stems_do_not_collide(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    (folder / "sub").mkdir(parents=True)
    (tmp_path / "bare").mkdir()
    (folder / "0-empty.wav").touch()
    encode(folder / "a.wav", say(WEATHER))
    encode(folder / "a.mp3", say(MUSEUM))
    encode(folder / "sub" / "quiet.wav", silence(2))

    result = diglot("transcribe", tmp_path / "bare", folder, "gone.wav", "-f", "srt", "-o", out, *QUICK)

    assert result.returncode == 1
    errors = [line for line in result.stderr.splitlines() if not line.startswith("warning: ")]
    assert all(name in line for name, line in zip(("bare", "0-empty.wav", "gone.wav"), errors, strict=True))
    assert "quiet.wav: no speech found" in result.stderr
    assert sorted(str(path.relative_to(out)) for path in out.rglob("[!.]*.*")) == [
        "a.mp3.srt",
        "a.wav.srt",
        "sub/quiet.srt",
    ]
    assert "tomorrow" in (out / "a.wav.srt").read_text()
    assert "every day" in (out / "a.mp3.srt").read_text()


def test_several_recordings_on_standard_output_are_a_line_of_json_each(clip, tmp_path):
    other = shutil.copy(clip, tmp_path / "other.wav")

    lines = diglot("transcribe", clip, other, "-f", "json", *QUICK).stdout.splitlines()

    assert [json.loads(line)["audio"] for line in lines] == [str(clip), str(other)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", "smal"], "did you mean small"),
        (["--model", "nobody/no-such-whisper"], "cannot download"),
        (["--languages", "galican"], "did you mean Galician"),
        (["--start", "soon"], "not a time"),
        (["--start", "1:00"], "start"),
        (["--format", "docx"], "unknown format"),
        (["--output-dir", "clip.wav"], "Not a directory"),
    ],
)
def test_a_mistake_gets_one_line_with_its_cause(clip, arguments, cause):
    result = diglot("transcribe", clip, *QUICK, *arguments, env={"HF_HUB_OFFLINE": "1"}, cwd=clip.parent)

    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert cause in line


def test_a_full_disk_keeps_the_old_result(clip, tmp_path):
    (tmp_path / "clip.json").write_text("old")

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    result = diglot(
        "transcribe",
        clip,
        "-f",
        "json",
        "-o",
        tmp_path,
        *QUICK,
        preexec_fn=fill,
        env={"PYTHONDONTWRITEBYTECODE": "1"},
    )

    assert (result.returncode, result.stderr) == (1, f"error: {tmp_path / 'clip.json'}: File too large\n")
    assert {path.name for path in tmp_path.iterdir()} == {"clip.wav", "clip.json"}
    assert (tmp_path / "clip.json").read_text() == "old"


def test_a_terminal_gets_a_progress_bar_with_time_left(clip):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    process = subprocess.Popen(
        [DIGLOT, "transcribe", clip, *QUICK], stdout=subprocess.PIPE, stderr=theirs, env=env
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # how a terminal says that the other side has closed
        while part := os.read(ours, 4096):
            shown += part
    os.close(ours)

    assert b"in the north tomorrow" in process.communicate()[0]
    assert all(part in shown for part in (b"clip.wav", b"100%", b"left"))


def test_a_run_with_cached_weights_opens_no_connection(small, tmp_path):
    """Traced at the kernel, since ONNX Runtime's uploader would not pass through Python."""
    env = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "CI"}
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,execve", "-o", tmp_path / "calls"]

    result = subprocess.run(
        [*trace, DIGLOT, "transcribe", EXAMPLE, "-m", "small"], env=env, capture_output=True, text=True
    )

    calls = (tmp_path / "calls").read_text()
    assert "Buenos días" in result.stdout
    assert "execve(" in calls
    assert "AF_INET" not in calls


def test_help_loads_no_heavy_library():
    code = "import sys, diglot.cli; print({'numpy', 'av', 'onnxruntime', 'rich', 'numba'} & set(sys.modules))"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_align_times_a_script_and_flags_what_is_not_said(small, tmp_path):
    lines = EXAMPLE.with_suffix(".txt").read_text().splitlines()
    (tmp_path / "script.txt").write_text("\n".join([*lines, "Purple elephants juggle quickly."]))

    result = diglot("align", EXAMPLE, tmp_path / "script.txt", tmp_path / "out.json", "-m", "small")

    segments = json.loads((tmp_path / "out.json").read_text())["segments"]
    assert [one["language"] for one in segments] == ["en", "es", "en", None]
    assert [one["start"] for one in segments] == pytest.approx([0, 3.5, 8.7, 13.2], abs=0.4)
    assert [one.get("mismatch", False) for one in segments] == [False, False, False, True]
    assert "Purple elephants" in result.stderr


def test_align_does_not_overwrite_its_text(clip, tmp_path):
    (tmp_path / "a.txt").write_text(WEATHER)

    result = diglot("align", clip, tmp_path / "a.txt", tmp_path / "a.txt", *QUICK)

    assert "would overwrite the input" in result.stderr
    assert (tmp_path / "a.txt").read_text() == WEATHER
