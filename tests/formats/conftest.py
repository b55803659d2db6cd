import shutil
import subprocess

import pytest

from diglot.formats import FORMATS, read_transcript, write_transcript


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("formats")


@pytest.fixture(scope="session")
def saved(folder):
    """Writes a transcript in a format, and gives the file."""

    def save(transcript, name, *options):
        path = folder / f"show{FORMATS[name].extension}"
        write_transcript(transcript, path, name, *options)
        return path

    return save


@pytest.fixture(scope="session")
def parsed(folder):
    """Reads text or bytes as a file in a format."""

    def parse(name, content, **options):
        path = folder / f"given{FORMATS[name].extension}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_transcript(path, **options)

    return parse


@pytest.fixture(scope="session")
def tool():
    """Runs another project's program, and gives what it printed."""

    def run(program, *arguments):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
