"""The n-gram toolkit: its speed beside IRSTLM and KenLM, its growth with the text, and adapted mixtures.

python -m benchmarks.ngram [speed] [scaling] [conditions]

Times are CPU seconds. Set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1, so that idle threads add none.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import cache, reduce
from operator import add
from pathlib import Path

import numpy as np

from benchmarks.shows import corpus
from diglot import ngram
from diglot.ngram import Perplexity, Smoothing, Text, WordMixture, WordModel

TLM = "/usr/lib/irstlm/bin/tlm"
LM_COMMAND = [sys.executable, "-c", "from diglot.cli.lm import app; app()"]

CONDITIONS = {
    "gl television": ["gl-tv-news"],
    "gl parliament": ["gl-parliament"],
    "gl newspapers": ["gl-newspaper-nos", "gl-newspaper-praza"],
    "gl technical": ["gl-technical"],
    "es newspapers": ["es-newspapers"],
}
OTHER_SOURCES = {"gl general": ["gl-general"], "es web": ["es-web"]}
VOCABULARY_SIZE = 20_000
HELD_BACK_WORDS = 6_000  # for each condition, so that the largest source does not decide the result
BLOCK = 20  # sentences are held back in runs, since neighbours share their subject


@cache
def sentences(source: str) -> list[str]:
    lines = (corpus() / "text" / f"{source}.txt").read_text(encoding="utf-8").split("\n")
    return [line for line in map(ngram.normalised, lines) if line]


def galician() -> list[str]:
    return [line for path in sorted((corpus() / "text").glob("gl-*.txt")) for line in sentences(path.stem)]


def write(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def fastest(*tasks: Callable[[], object], rounds: int) -> list[float]:
    """The least time of each task, child processes included. They take turns, so they meet the same load."""

    def clock() -> float:
        return time.process_time() + sum(os.times()[2:4])

    best = [float("inf")] * len(tasks)
    for _ in range(rounds):
        for index, task in enumerate(tasks):
            before = clock()
            task()
            best[index] = min(best[index], clock() - before)
    return best


def run(folder: Path, *command: object) -> None:
    # An installed package has its bytecode, whatever the settings of this shell.
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    subprocess.run(list(map(str, command)), check=True, capture_output=True, env=settings)


def speed(folder: Path) -> None:
    lines = galician()
    plain, arpa = write(folder / "plain.txt", lines), folder / "ours.arpa"
    marked = write(folder / "marked.txt", [f"<s> {line} </s>" for line in lines])
    text = Text.read(plain)
    print(f"Training a Kneser-Ney trigram on {len(text.sequences.symbols):,} words, from text to ARPA file")
    times = fastest(
        lambda: run(
            folder, TLM, f"-tr={marked}", "-n=3", "-lm=ikn", "-ps=no", f"-o={folder / 'irstlm.arpa'}"
        ),
        lambda: ngram.save(WordModel.train(Text.read(plain)), arpa),
        lambda: run(folder, *LM_COMMAND, "train", plain, "-o", arpa),
        rounds=4,
    )
    for name, seconds in zip(("IRSTLM's tlm", "diglot.ngram", "diglot lm train"), times, strict=True):
        print(f"  {name:<24}{seconds:6.2f} s{times[0] / seconds:6.1f}×")
    scoring(folder, [line for index, line in enumerate(lines) if index % 10], lines[::10])


def scoring(folder: Path, training: list[str], held_back: list[str]) -> None:
    import kenlm

    trained, arpa, mapped = WordModel.train(Text.of(training)), folder / "m.arpa", folder / "m.safetensors"
    ngram.save(trained, arpa)
    ngram.save(trained, mapped)
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    times = fastest(
        lambda: kenlm.Model(str(arpa), config), lambda: ngram.load(arpa), lambda: ngram.load(mapped), rounds=2
    )
    print(f"Opening {sum(trained.model.sizes):,} n-grams")
    for name, seconds in zip(("kenlm, ARPA", "diglot, ARPA", "diglot, mapped"), times, strict=True):
        print(f"  {name:<24}{seconds * 1e3:8.1f} ms")

    theirs, ours = kenlm.Model(str(arpa), config), ngram.load(arpa)
    numbered = ours.vocabulary.encode(held_back)
    times = fastest(
        lambda: [theirs.score(line) for line in held_back],
        lambda: ours.score(held_back),
        lambda: ours.model.score(numbered),
        rounds=15,
    )
    words = len(numbered.symbols)
    print(f"Scoring {words:,} held-back words")
    for name, seconds in zip(("kenlm, strings", "diglot, strings", "diglot, integers"), times, strict=True):
        print(f"  {name:<24}{words / seconds / 1e6:6.1f} million words/s{times[0] / seconds:6.2f}×")
    scores = [score for line in held_back for score, _, _ in theirs.full_scores(line)]
    difference = np.abs(ours.model.event_log_probs(numbered) / np.log(10) - scores).max()
    print(f"  largest difference in a word's log10 probability: {difference:.1e}")
    stepping("one model", ours.model, numbered.events()[:10_000])
    parts = [
        WordModel.train(Text.of(training[part::3]), vocabulary=ours.vocabulary).model for part in range(3)
    ]
    stepping("three models, unmerged", ngram.Mixture(parts), numbered.events()[:10_000])


def stepping(name: str, model: ngram.BackoffModel | ngram.Mixture, symbols: np.ndarray) -> None:
    candidates = np.random.default_rng(0).choice(symbols, (len(symbols), 12))
    states = [model.start()]
    for symbol in symbols[:-1].tolist():
        states.append(model.advance(states[-1], symbol)[1])
    times = fastest(
        lambda: [model.advance(*step) for step in zip(states, symbols.tolist(), strict=True)],
        lambda: [model.advance_many(*step)[0] for step in zip(states, candidates, strict=True)],
        rounds=3,
    )
    one, dozen = (seconds / len(symbols) * 1e6 for seconds in times)
    print(f"  {name}: one step {one:.1f} µs, twelve candidates at once {dozen:.1f} µs")


def enlarged(lines: list[str], times: int) -> list[str]:
    """Copies that share no word, so that the model grows as fast as the text: the worst case."""
    return [line.replace(" ", f"{copy} ") + str(copy) for copy in range(times) for line in lines]


def scaling(folder: Path) -> None:
    def build() -> int:
        model = WordModel.train(Text.read(folder / "large.txt"))
        ngram.save(model, folder / "large.arpa")
        return sum(model.model.sizes)

    print("Training from text to ARPA file, as the text grows")
    for times in (1, 10):
        write(folder / "large.txt", enlarged(galician(), times))
        if times == 1:
            build()  # loads the compiled code
        tracemalloc.start()
        size = build()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        before = os.times()
        build()
        user, system = (after - start for after, start in zip(os.times()[:2], before[:2], strict=True))
        print(
            f"  {times:>2}×{size:>12,} n-grams{user:6.2f} s user{system:6.2f} s system{peak / 2**20:7,.0f} MB"
        )


def held_back(sources: list[str], part: int) -> list[str]:
    """From every tenth run of sentences, an even sample of about HELD_BACK_WORDS."""
    lines = [line for source in sources for line in sentences(source)]
    pool = list(dict.fromkeys(line for index, line in enumerate(lines) if index // BLOCK % 10 == part))
    share = min(1, HELD_BACK_WORDS / sum(len(line.split()) for line in pool))
    return [pool[index] for index in np.linspace(0, len(pool) - 1, round(share * len(pool))).astype(int)]


def split() -> tuple[dict[str, list[str]], dict[str, list[str]], dict[str, list[str]]]:
    """Training, validation and test sentences. No sentence is in two of them."""
    test = {name: held_back(sources, 9) for name, sources in CONDITIONS.items()}
    taken = {line for lines in test.values() for line in lines}
    validation = {
        name: [line for line in held_back(sources, 4) if line not in taken]
        for name, sources in CONDITIONS.items()
    }
    taken |= {line for lines in validation.values() for line in lines}
    training = {}
    for name, sources in (CONDITIONS | OTHER_SOURCES).items():
        lines = [line for source in sources for line in sentences(source)]
        spared = (4, 9) if name in CONDITIONS else ()
        training[name] = [
            line
            for index, line in enumerate(lines)
            if index // BLOCK % 10 not in spared and line not in taken
        ]
    return training, validation, test


def filtered(training: dict[str, list[str]], condition: str) -> Text:
    """What resembles a condition in the other sources."""
    others = Text.of(line for name, lines in training.items() if name != condition for line in lines)
    return others.take(ngram.matching_sentences(others, Text.of(training[condition])))


def finished(mixture: WordMixture) -> WordModel:
    return mixture.merged().limited(VOCABULARY_SIZE).pruned()


def conditions(_: Path) -> None:
    """The recipe of the Transcrigal paper, with its settings: nothing here was chosen by its result."""
    training, validation, test = split()
    matched = {name: filtered(training, name) for name in CONDITIONS}
    for smoothing in (Smoothing.GOOD_TURING, Smoothing.KNESER_NEY):
        sources = WordMixture.of(
            [WordModel.train(Text.of(lines), 3, smoothing) for lines in training.values()]
        )
        universal = sources.fitted(Text.of(line for lines in validation.values() for line in lines))
        weights, baseline, results = {"universal": universal.weights}, finished(universal), {}
        for name in CONDITIONS:
            extra = WordModel.train(matched[name], 3, smoothing).under(sources.vocabulary).model
            mixture = WordMixture(sources.vocabulary, ngram.Mixture([*sources.model.models, extra]))
            mixture = mixture.fitted(Text.of(validation[name]))
            pair, text = (baseline, finished(mixture)), Text.of(test[name])
            weights[name], results[name] = (
                mixture.weights,
                [ngram.perplexity(own, text, pair) for own in pair],
            )
        results["all"] = [reduce(add, column) for column in zip(*results.values(), strict=True)]
        print(f"\nTrigram mixtures, {smoothing}, {VOCABULARY_SIZE:,} words, pruned\n")
        print_results(results)
        print_weights([*training, "filtered"], weights)


def print_results(results: dict[str, list[Perplexity]]) -> None:
    print(
        "| Text | Words | Perplexity: universal | adapted | change | Unknown: universal | adapted | change |"
    )
    print("|---" * 8 + "|")
    for name, (before, after) in results.items():
        print(
            f"| {name} | {before.words:,} | {before.value:.1f} | {after.value:.1f} "
            f"| {after.value / before.value - 1:+.1%} | {before.unknown_rate:.2%} | {after.unknown_rate:.2%} "
            f"| {after.unknown_words / before.unknown_words - 1:+.1%} |"
        )


def print_weights(sources: list[str], weights: dict[str, tuple[float, ...]]) -> None:
    print(f"\n| Source \\ mixture | {' | '.join(weights)} |\n" + "|---" * (len(weights) + 1) + "|")
    for index, source in enumerate(sources):
        cells = (f"{own[index]:.3f}" if index < len(own) else "" for own in weights.values())
        print(f"| {source} | {' | '.join(cells)} |")


def main() -> None:
    parts = {part.__name__: part for part in (speed, scaling, conditions)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    details = Path("/proc/cpuinfo").read_text().splitlines()
    print(next(line for line in details if line.startswith("model name")).partition(": ")[2])
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
