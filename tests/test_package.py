"""The project as a new user meets it: installed elsewhere, and used as its docs say."""

import re
import subprocess
import sys

from speech import EXAMPLE, ROOT, diglot


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_installed_from_a_git_url_and_from_a_wheel_it_transcribes(tiny, tmp_path):
    programs = tmp_path / "env" / "bin"
    pip = (sys.executable, "-m", "pip", "--python", programs / "python")
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=tmp_path)
    transcribe = (programs / "diglot", "transcribe", EXAMPLE, "--model", "tiny", "--format")

    run(*pip, "install", "--no-compile", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert "Good morning" in run(*transcribe, "srt", cwd=tmp_path)

    run(*pip, "install", "--no-deps", "--force-reinstall", *tmp_path.glob("*.whl"), cwd=tmp_path)
    assert "morning" in run(*transcribe, "html", cwd=tmp_path)
    assert list(tmp_path.glob("env/lib/*/site-packages/diglot/py.typed"))
    assert not list(tmp_path.glob("env/lib/*/site-packages/torch"))


def test_the_readmes_command_prints_what_it_shows(small):
    readme = (ROOT / "README.md").read_text()
    arguments = re.search(r"^pip install \. && diglot (.*)$", readme, re.MULTILINE)[1].split()
    shown = re.search(r"```text\n(.*?)```", readme, re.DOTALL)[1]

    def untimed(text):
        return [line for line in text.splitlines() if line and "-->" not in line]

    assert untimed(diglot(*arguments, cwd=ROOT).stdout) == untimed(shown)
