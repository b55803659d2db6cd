import pytest
from audio.media import encode
from speech import MUSEUM, SCHOOL, WEATHER, say


@pytest.fixture(scope="session")
def spoken(tmp_path_factory, tiny):
    """Six clips in two folders and two languages."""
    folder = tmp_path_factory.mktemp("spoken")
    for name, voice, texts in (("en", "en-us", (WEATHER, MUSEUM)), ("es", "es", (SCHOOL,))):
        (folder / name).mkdir()
        for number, text in enumerate(texts):
            encode(folder / name / f"{number}.wav", say(text, voice))
            encode(folder / name / f"{number}-slow.flac", say(text.replace(" ", ", ", 2), voice))
    return folder
