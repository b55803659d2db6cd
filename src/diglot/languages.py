"""Language tags and names. Every language in diglot is a canonical BCP 47 tag."""

from collections.abc import Iterable
from functools import cache, lru_cache

import langcodes
from rapidfuzz import fuzz, process

from diglot.errors import OptionError

_NAME_SIMILARITY = 60  # percent; below it a suggestion is noise


@lru_cache(maxsize=1024)
def language_tag(text: str, known: tuple[str, ...] = ()) -> str:
    """Turn a code or a name, in any letter case, into a tag: `GL`, `glg` and `Galego` all give `gl`.

    An unknown one raises OptionError, with the closest name among the `known` tags as a suggestion.
    """
    text = text.strip()
    if tag := _from_code(text) or _from_name(text):
        return tag
    raise OptionError(f"unknown language {text!r}{suggestion(text, known or _two_letter_tags())}")


def base_language(tag: str) -> str:
    """The tag without script or region: `zh` for `zh-Hant`."""
    return tag.partition("-")[0]


@lru_cache(maxsize=1024)
def language_name(tag: str) -> str:
    """The English name, or the tag itself if it has none."""
    return str(langcodes.get(tag).display_name()) if langcodes.tag_is_valid(tag) else tag


@lru_cache(maxsize=1024)
def script_of(tag: str) -> str:
    """The ISO 15924 code of the script that the language is most often written in."""
    return str(langcodes.get(tag).maximize().script)


def suggestion(text: str, tags: Iterable[str]) -> str:
    """A clause that proposes the closest of `tags` to a mistyped code or name."""
    spellings = {spelling.lower(): tag for tag in tags for spelling in (language_name(tag), tag)}
    best = process.extractOne(text.lower(), list(spellings), scorer=fuzz.ratio, score_cutoff=_NAME_SIMILARITY)
    if best is None:
        return "; give a code such as gl, or a name such as Galician"
    tag = spellings[best[0]]
    return f"; did you mean {language_name(tag)} ({tag})?"


def _from_code(text: str) -> str | None:
    if not text or not langcodes.tag_is_valid(text):
        return None
    return str(langcodes.standardize_tag(text, macro=True))


def _from_name(text: str) -> str | None:
    if len(text) < 3:
        return None
    try:
        return str(langcodes.standardize_tag(langcodes.find(text), macro=True))
    except LookupError:
        return None


@cache
def _two_letter_tags() -> tuple[str, ...]:
    from langcodes.data_dicts import LANGUAGE_ALPHA3

    return tuple(sorted({langcodes.standardize_tag(code) for code in LANGUAGE_ALPHA3 if len(code) == 2}))
