import pytest
from text.prose import SPANISH, SPORTS, WEATHER, written

from diglot.adaptation.text import adapt_text
from diglot.pipeline.models import Models
from diglot.text import library
from diglot.text.pieces import Pieces


@pytest.fixture(scope="session")
def pieces(tiny):
    return Pieces(tiny.vocabulary)


@pytest.fixture(scope="session")
def newsroom(tmp_path_factory):
    """Models with a profile of English weather and sports, and some Spanish."""
    folder, models = tmp_path_factory.mktemp("newsroom"), Models("tiny")
    for slots, labels in (
        (WEATHER, {"languages": ["en"], "topic": "weather", "style": "planned"}),
        (SPORTS, {"languages": ["en"], "topic": "sports", "style": "spontaneous"}),
        (SPANISH, {"languages": ["es"]}),
    ):
        path = written(
            folder / f"{labels.get('topic', 'spanish')}.txt", slots, 400 if slots is WEATHER else 200
        )
        adapt_text(path, folder / "profile", model=models, **labels)
    return models.with_profile(folder / "profile")


@pytest.fixture(scope="session")
def text(newsroom):
    return library.load(newsroom.part(library.PART, library.VERSION))
