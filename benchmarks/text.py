"""What the user's text and keywords gain, and what they cost.

python -m benchmarks.text [PART...]

Parts: clips second_pass singly news unrelated keywords retrieval topics speed
"""

import random
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import mode

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from benchmarks import runs
from benchmarks.shows import Show, corpus, join, read_table, shows_in
from diglot import Options, Transcriber, Transcript, evaluation
from diglot.adaptation.text import adapt_text
from diglot.adaptation.text_tuning import remembering_engine
from diglot.pipeline.models import Models
from diglot.text import library
from diglot.text.folding import sentences
from diglot.text.guide import Guide
from diglot.text.options import TextOptions
from diglot.text.predictor import log_prob
from diglot.text.stories import adapted
from diglot.text.turns import Turn

MODEL = "small"
OTHER_NAMES = 3500
BLOCK = 10
TOPICS = {"television": "gl-tv-news", "parliament": "gl-parliament", "technical": "gl-technical"}
NEWS_TEXT = (("ca", "ca-*"), ("es", "es-*"))
# A capital that starts no sentence: after a word and a space, or after an elided article.
_NAME = regex.compile(r"""(?<=[^.!?\s"«“¿¡—-][\s"«“]+|\p{L}['’])\p{Lu}[\p{L}·]*""")

_scratch = tempfile.TemporaryDirectory()
FOLDER = Path(_scratch.name)
_engine = remembering_engine()  # variants of one recording share the encoder's work


@cache
def models() -> Models:
    return Models(MODEL)


def files(pattern: str) -> list[Path]:
    return sorted((corpus() / "text").glob(f"{pattern}.txt"))


@cache
def profile(*texts: tuple[str, str]) -> Path:
    """From (language, pattern of files), with default settings."""
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    for language, pattern in texts:
        adapt_text(files(pattern), folder, model=models(), languages=[language])
    return folder


@cache
def transcriber(*texts: tuple[str, str]) -> Transcriber:
    return Transcriber(models().with_profile(profile(*texts) if texts else None))


@cache
def transcribed(show: Show, *texts: tuple[str, str], beams: int | None = None, keywords=()) -> Transcript:
    options = Options(show.languages, beams=beams, text=TextOptions(keywords))
    return transcriber(*texts).transcribe(show.audio, options, engine=_engine).transcript()


def show_named(name: str) -> Show:
    return next(show for show in shows_in(corpus() / "shows") if show.name == name)


def test_clips(language: str) -> list[dict[str, str]]:
    """No Catalan clip was used for tuning, so all are test clips."""
    if language == "ca":
        return [row for row in read_table(corpus() / "languages.tsv") if row["language"] == "ca"]
    rows = read_table(corpus() / "voices.tsv")
    return [row for row in rows if (row["language"], row["split"]) == (language, "test")]


@cache
def joined(language: str) -> Show:
    return join(FOLDER / f"{language}.wav", test_clips(language))


def words_of(*texts: str) -> list[str]:
    return evaluation.words(" ".join(texts), ignore_accents=True)


def both_sides(show: Show, transcript: Transcript) -> tuple[list[str], list[str]]:
    said = words_of(*(sentence["text"] for sentence in show.sentences))
    return said, words_of(*(segment.text for segment in transcript.segments))


def errors(show: Show, *texts: tuple[str, str], beams: int | None = None) -> int:
    return Levenshtein.distance(*both_sides(show, transcribed(show, *texts, beams=beams)))


def compare(title: str, words: int, before: int, after: int) -> None:
    figures = f"{100 * before / words:.1f} | {100 * after / words:.1f} | {after / before - 1:+.1%}"
    print(f"| {title} | {words:,} | {figures} |", flush=True)


def compare_on(title: str, show: Show, *texts: tuple[str, str], beams: int | None = None) -> None:
    words = len(words_of(*(sentence["text"] for sentence in show.sentences)))
    compare(title, words, errors(show, beams=beams), errors(show, *texts))


def clips() -> None:
    """| Speech | Words | Errors without text, % | With it | Change |"""
    for language in ("ca", "cs"):
        for beams in (None, 5):
            title = f"{language} clips, joined" + (f"; {beams} beams without text" if beams else "")
            compare_on(title, joined(language), (language, f"{language}-*"), beams=beams)


def second_pass() -> None:
    """| Speech | Words | Errors with one pass, % | With two | Change |"""
    show, text = joined("cs"), ("cs", "cs-*")
    options = Options(show.languages, text=TextOptions(stories=False))
    said, once = both_sides(
        show, transcriber(text).transcribe(show.audio, options, engine=_engine).transcript()
    )
    compare("cs clips, joined", len(said), Levenshtein.distance(said, once), errors(show, text))


def singly() -> None:
    """| Speech | Words | Errors without text, % | With it | Change |"""
    for language in ("ca", "cs"):
        totals = np.zeros(3, int)
        for clip in test_clips(language):
            said, engine, found = words_of(clip["text"]), remembering_engine(), []
            for each in (transcriber(), transcriber((language, f"{language}-*"))):
                segments = each.transcribe(corpus() / clip["path"], Options([language]), engine=engine)
                found.append(Levenshtein.distance(said, words_of(*(segment.text for segment in segments))))
            totals += [len(said), *found]
        compare(f"{language} clips, one at a time", *totals)


def news() -> None:
    """| Speech | Words | Errors without text, % | With it | Change |"""
    compare_on("news-ca-es, Catalan and Spanish text", show_named("news-ca-es"), *NEWS_TEXT)


def unrelated() -> None:
    """| Speech and text | Words | Errors without text, % | With it | Change |"""
    for title, show, text in (
        ("ca clips; Catalan about software", joined("ca"), ("ca", "ca-software")),
        ("ca clips; Spanish, said to be Catalan", joined("ca"), ("ca", "es-*")),
        ("cs clips; English, said to be Czech", joined("cs"), ("cs", "en-*")),
        ("talk-en; English world news", show_named("talk-en"), ("en", "en-*")),
    ):
        compare_on(title, show, text)


def keywords() -> None:
    """| Show | Keywords | Spoken | Errors on them | Errors on other words | Planted |"""
    shows = [show_named(name) for name in ("news-ca-es", "panel-es-pt-it-fr")]
    own = sorted({name for show in shows for row in show.sentences for name in _NAME.findall(row["text"])})
    lines = (line for path in files("*-newspaper*") for line in path.read_text("utf-8").splitlines())
    others = sorted({name for line in lines for name in _NAME.findall(line) if len(name) > 3} - set(own))
    listed = set(words_of(*own))
    for show in shows:
        for terms in ([], own, own + random.Random(0).sample(others, OTHER_NAMES)):
            transcript = transcribed(show, keywords=tuple(terms)) if terms else transcribed(show, beams=None)
            said, written = both_sides(show, transcript)
            wrong = Counter(
                edit.tag != "insert" and said[edit.src_pos] in listed
                for edit in Levenshtein.editops(said, written)
            )
            spoken = sum(word in listed for word in said)
            unsaid = (
                set(words_of(*terms)) - set(said) - set(both_sides(show, transcribed(show, beams=None))[1])
            )
            counts = spoken, wrong[True], wrong[False], sum(word in unsaid for word in written)
            print(f"| {show.name} | {len(terms):,} | {' | '.join(map(str, counts))} |", flush=True)


def turns_of(lines: list[str], language: str) -> list[Turn]:
    """As if each line had been recognised, with confidence."""
    folded = [tuple(sentences(line)) for line in lines]
    return [Turn(index, index + 1, 0, language, own, own, 0.02) for index, own in enumerate(folded) if own]


def library_of(folder: Path) -> library.Library:
    return library.load(models().with_profile(folder).part(library.PART, library.VERSION))


def retrieval() -> None:
    """| Language | Words | Perplexity | With retrieval | Change | With the cache too | Change |"""
    for language in ("gl", "es", "ca"):
        (path,) = files(f"{language}-world-stories")
        stories = [story.splitlines() for story in path.read_text("utf-8").strip().split("\n\n")]
        kept, folder = FOLDER / path.name, FOLDER / f"stories-{language}"
        kept.write_text("\n\n".join("\n".join(own) for n, own in enumerate(stories) if n % 4), "utf-8")
        others = [other for other in files(f"{language}-*") if other != path]
        adapt_text([kept, *others], folder, model=models(), languages=[language])
        text, totals = library_of(folder), np.zeros(4)
        for story in stories[::4]:  # every other sentence is heard, and those between are scored
            turns, base = turns_of(story, language), text.universal.predictor
            found = adapted(base, text.passages, turns[::2], language, [])
            scored = [sentence for turn in turns[1::2] for sentence in turn.sentences]
            uncached = adapted(base, text.passages, turns[::2], language, [], cached=False)
            raters = [base, *(each.model if each else base for each in (uncached, found))]
            totals += [len(" ".join(scored).split()), *(log_prob(rater, scored) for rater in raters)]
        plain, *better = np.exp(-totals[1:] / totals[0])
        cells = " | ".join(f"{value:.0f} | {value / plain - 1:+.1%}" for value in better)
        print(f"| {language} | {totals[0]:,.0f} | {plain:.0f} | {cells} |", flush=True)


def topics() -> None:
    """| Topic | Sentences | Tagged right, in one show | Blocks right, each alone |"""
    folder, blocks = FOLDER / "topics", []
    for topic, source in TOPICS.items():
        lines = files(source)[0].read_text("utf-8").splitlines()
        starts = range(0, len(lines) - BLOCK, len(lines) // 50 // BLOCK * BLOCK)[:50]
        blocks += [(topic, lines[start : start + BLOCK]) for start in starts]
        held, kept = {line for _, block in blocks for line in block}, FOLDER / f"{source}.txt"
        kept.write_text("\n".join(line for line in lines if line not in held), "utf-8")
        adapt_text(kept, folder, model=models(), languages=["gl"], topic=topic)
    random.Random(0).shuffle(blocks)
    text, right, alone = library_of(folder), Counter(), Counter()

    def tagged(lines: list[str]) -> list[tuple[int, str | None]]:
        guide, turns = Guide(text, TextOptions()), turns_of(lines, "gl")
        guide.hear(turns)
        return [(int(turn.start), tag.topic) for turn, tag in zip(turns, guide.tags(turns), strict=True)]

    for index, found in tagged([line for _, block in blocks for line in block]):
        right[blocks[index // BLOCK][0], found == blocks[index // BLOCK][0]] += 1
    for topic, block in blocks:
        alone[topic] += mode(found for _, found in tagged(block)) == topic
    for topic in TOPICS:
        count = right[topic, True] + right[topic, False]
        print(f"| {topic} | {count} | {right[topic, True] / count:.1%} | {alone[topic]} of 50 |")


def speed(names=("news-ca-es", "talk-en")) -> None:
    """| Show | Seconds with text | Batched peer's, without | Speed |"""
    folder = profile(*NEWS_TEXT, ("en", "en-*"))
    for show in map(show_named, names):
        command = [
            "transcribe",
            show.audio,
            "-f",
            "json",
            "--profile",
            folder,
            "-l",
            ",".join(show.languages),
        ]
        own = runs.run(FOLDER / "own.json", runs.DIGLOT, *command).seconds
        peer = runs.run_peer(FOLDER / "peer.json", show.audio, MODEL, "batched").seconds
        print(f"| {show.name} | {own:.1f} | {peer:.1f} | {peer / own:.2f}× |", flush=True)


def main() -> None:
    every = (clips, second_pass, singly, news, unrelated, keywords, retrieval, topics, speed)
    parts = {part.__name__: part for part in every}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        heading = parts[name].__doc__
        print(f"\n{name}\n\n{heading}\n{'|---' * (heading.count('|') - 1)}|", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
