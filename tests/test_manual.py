"""The manual's Python examples run as they are written, among the files that they name."""

import io
import re
import shutil
import subprocess
import sys

import pytest
import soundfile
from speech import EXAMPLE, MUSEUM, ROOT, WEATHER, say

from benchmarks.serving import Server
from diglot import Segment, Transcript, write_transcript

EXAMPLES = {
    page.stem: "\n".join(blocks)
    for page in sorted((ROOT / "docs").glob("*.md"))
    if page.stem != "language-models"  # tests/ngram runs its examples, and its commands
    and (blocks := re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}
# What each page's examples print, or a file that they write.
OUTCOMES = {
    "archives": "subtitles/two-languages.srt",
    "audio": "9.0 (2, 16000)",
    "evaluation": "0.25",
    "formats": "show.eaf",
    "live": "norte",
    "python": "Buenos días",
    "server": "norte",
    "text": "norte",
    "voices": "newsroom/profile.json",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name, options in {
        "show.mp4": [],
        "news.mp3": [],
        "call.ulaw": ["-ar", "8000", "-f", "mulaw"],
    }.items():
        spanish = ["-ss", "3.3", "-to", "8.4", "-i", EXAMPLE]
        subprocess.run(["ffmpeg", "-v", "error", *spanish, *options, folder / name], check=True)
    said = "Bo día a todos"
    for name in ("reference.trs", "show.trs", "old.json", "new.json"):
        text = said.replace("todos", "todas") if name == "new.json" else said
        write_transcript(Transcript((Segment(0, 2, text, language="gl"),)), folder / name)
    cues = (Segment(hour, hour + 1, f"Hoxe temos moita chuvia ás {hour} no norte.") for hour in range(150))
    write_transcript(Transcript(tuple(cues)), folder / "captions.srt")
    lines = ["path\tlanguage\tspeaker\ttext"]
    for number, text in enumerate([WEATHER, MUSEUM] * 2):
        soundfile.write(folder / f"{number}.wav", say(text), 16_000)
        lines.append(f"{number}.wav\ten\tanchor\t{text}")
    (folder / "clips.tsv").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--model", "base") as server:
        yield server.port


@pytest.mark.parametrize("page", EXAMPLES)
def test_a_pages_examples_run(page, files, tmp_path, monkeypatch, capsys, request):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((files / "call.ulaw").read_bytes())))
    code = EXAMPLES[page]
    if ":8000" in code:
        code = code.replace(":8000", f":{request.getfixturevalue('port')}")

    exec(code, {})

    assert OUTCOMES[page] in capsys.readouterr().out or (tmp_path / "work" / OUTCOMES[page]).is_file()
