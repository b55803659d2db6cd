import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real speech that DIGLOT_CORPUS names."""
    if "DIGLOT_CORPUS" not in os.environ:
        pytest.skip("DIGLOT_CORPUS is not set")
    return Path(os.environ["DIGLOT_CORPUS"]).resolve()


@pytest.fixture(scope="session")
def small():
    from diglot import Transcriber

    return Transcriber("small")


@pytest.fixture(scope="session")
def tiny():
    from diglot.whisper.model import Whisper

    return Whisper("tiny")
