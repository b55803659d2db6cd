"""`diglot lm`"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from diglot.cli.evaluate import Layout
from diglot.errors import OptionError
from diglot.files import write_atomically

if TYPE_CHECKING:
    from diglot.ngram import Perplexity, WordModel

app = typer.Typer(
    help="Train, mix, prune and test n-gram language models.", no_args_is_help=True, rich_markup_mode=None
)

_FORMS = "Its name chooses the form: .safetensors (opens at once), .gz, or else plain ARPA."
Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="An ARPA file, gzipped or not, or a mapped model.")
]
Texts = Annotated[list[Path], typer.Argument(metavar="TEXT...", help="A sentence a line, gzipped or not.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help=f"The file to write. {_FORMS}")]
Size = Annotated[int | None, typer.Option(metavar="N", min=1, help="Keep only the N likeliest words.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The encoding of text and ARPA inputs.")]
Format = Annotated[Layout, typer.Option(case_sensitive=False, help="How to print the result.")]
Normalise = Annotated[
    bool,
    typer.Option("--normalise", help="Lower the case and drop punctuation. Use it at every step or none."),
]


@app.command()
def train(
    texts: Texts,
    output: Output,
    order: Annotated[int, typer.Option(metavar="N", help="The length of the longest n-grams.")] = 3,
    smoothing: Annotated[
        str, typer.Option(metavar="NAME", help="kneser-ney (modified), or good-turing with Katz back-off.")
    ] = "kneser-ney",
    vocabulary_size: Size = None,
    vocabulary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Know exactly the words in this file.")
    ] = None,
    normalise: Normalise = False,
    encoding: Encoding = "utf-8",
    format: Format = Layout.TABLE,
) -> None:
    """Estimate a model from text."""
    from diglot.ngram import Text, WordModel

    if vocabulary and vocabulary_size:
        raise OptionError("give --vocabulary or --vocabulary-size, not both")
    _spare(output, *texts, vocabulary)
    text = Text.read(*texts, normalise=normalise, encoding=encoding)
    words = text.commonest(vocabulary_size) if vocabulary_size else None
    if vocabulary:
        words = Text.read(vocabulary, normalise=normalise, encoding=encoding).vocabulary
    _show(format, written=_save(WordModel.train(text, order, smoothing.lower(), words), output))


@app.command()
def mix(
    models: Annotated[list[Path], typer.Argument(metavar="MODEL...", help="The models to interpolate.")],
    fit: Annotated[
        Path | None, typer.Option(metavar="TEXT", help="Choose the weights by EM on this held-back text.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="W,W,...", help="Give the weights.  [default: equal]")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="TEXT", help="Score this text with the mixture, unmerged.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help=f"Merge into one model. {_FORMS}")
    ] = None,
    vocabulary_size: Size = None,
    prune: Annotated[
        float | None, typer.Option(metavar="THRESHOLD", min=0, help="Prune the merged model.")
    ] = None,
    normalise: Normalise = False,
    encoding: Encoding = "utf-8",
    format: Format = Layout.TABLE,
) -> None:
    """Interpolate models: find their weights, test the mixture, merge it into one model."""
    from diglot import ngram

    if fit and weights:
        raise OptionError("give --fit or --weights, not both")
    if output is None and (vocabulary_size or prune is not None):
        raise OptionError("--vocabulary-size and --prune act on the merged model, so they need --output")
    _spare(output, fit, test)
    texts = {
        path: ngram.Text.read(path, normalise=normalise, encoding=encoding) for path in (fit, test) if path
    }
    mixture = ngram.WordMixture.of([ngram.load(path, encoding) for path in models], _numbers(weights))
    if fit:
        mixture = mixture.fitted(texts[fit])
    shares = [
        {"model": str(path), "weight": weight} for path, weight in zip(models, mixture.weights, strict=True)
    ]
    scores = [
        {"text": str(path), **_figures(ngram.perplexity(mixture, text))} for path, text in texts.items()
    ]
    written = []
    if output:
        merged = mixture.merged().limited(vocabulary_size) if vocabulary_size else mixture.merged()
        written = _save(merged if prune is None else merged.pruned(prune), output)
    _show(format, weights=shares, scores=scores, written=written)


@app.command()
def prune(
    model: Model,
    output: Output,
    threshold: Annotated[
        float,
        typer.Option(metavar="SHARE", help="Drop n-grams that lower perplexity by less than this share."),
    ] = 2.5e-8,
    vocabulary_size: Size = None,
    encoding: Encoding = "utf-8",
    format: Format = Layout.TABLE,
) -> None:
    """Make a model smaller, by relative entropy."""
    from diglot.ngram import load

    whole = load(model, encoding)
    read = _described(whole, model)
    smaller = (whole.limited(vocabulary_size) if vocabulary_size else whole).pruned(threshold)
    _show(format, read=read, written=_save(smaller, output))


@app.command()
def perplexity(
    model: Model,
    texts: Texts,
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="MODEL", help="Another model, to compare on shared words. May be repeated."),
    ] = None,
    normalise: Normalise = False,
    encoding: Encoding = "utf-8",
    format: Format = Layout.TABLE,
) -> None:
    """Report perplexity and the rate of unknown words on a text."""
    from diglot import ngram

    models = {path: ngram.load(path, encoding) for path in (model, *(against or ()))}
    text = ngram.Text.read(*texts, normalise=normalise, encoding=encoding)
    scores = []
    for path, own in models.items():
        scores.append({"model": str(path), **_figures(ngram.perplexity(own, text))})
        if against:
            scores[-1]["shared_perplexity"] = ngram.perplexity(own, text, list(models.values())).value
    _show(format, scores=scores)


@app.command("filter")
def filter_(
    texts: Texts,
    like: Annotated[Path, typer.Option(metavar="TEXT", help="A sample of the text that is wanted.")],
    keep: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="As 0.25.  [default: all that is more like the sample than the rest]"
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="TEXT", help="[default: standard output]")
    ] = None,
    normalise: Normalise = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Keep the sentences that resemble a sample, by cross-entropy difference."""
    from diglot.ngram import Text, matching_sentences, read_sentences
    from diglot.ngram.storage import compressed_as_named

    _spare(output, *texts, like)
    data = b"".join(read_sentences(path, encoding) for path in texts)
    source = Text.from_utf8(data, normalise)
    chosen = source.lines[
        matching_sentences(source, Text.read(like, normalise=normalise, encoding=encoding), keep)
    ]
    lines = data.splitlines(keepends=True)
    kept = b"".join(lines[number] for number in chosen)
    if output:
        write_atomically(output, compressed_as_named(output, kept))
    else:
        sys.stdout.buffer.write(kept)
    typer.echo(f"kept {len(chosen):,} of {len(source):,} sentences", err=True)


@app.command()
def convert(
    model: Model, output: Output, encoding: Encoding = "utf-8", format: Format = Layout.TABLE
) -> None:
    """Write a model in another form."""
    from diglot.ngram import load

    _show(format, written=_save(load(model, encoding), output))


def _spare(output: Path | None, *texts: Path | None) -> None:
    if output and output.exists() and any(text and output.samefile(text) for text in texts):
        raise OptionError(f"{output}: this text is an input; write to another file")


def _numbers(weights: str | None) -> list[float]:
    try:
        return [float(weight) for weight in weights.split(",")] if weights else []
    except ValueError as error:
        raise OptionError(f"--weights takes numbers with commas between them, not {weights!r}") from error


def _save(model: "WordModel", output: Path) -> list[dict[str, Any]]:
    from diglot.ngram import save

    save(model, output)
    return _described(model, output)


def _described(model: "WordModel", path: Path) -> list[dict[str, Any]]:
    sizes = {f"{order}-grams": size for order, size in enumerate(model.model.sizes, 1)}
    return [{"file": str(path), "words": len(model.vocabulary), **sizes}]


def _figures(result: "Perplexity") -> dict[str, Any]:
    names = ("sentences", "words", "unknown_words", "unknown_rate")
    return {**{name: getattr(result, name) for name in names}, "perplexity": result.value}


def _show(layout: Layout, **tables: Sequence[dict[str, Any]]) -> None:
    filled = {name: rows for name, rows in tables.items() if rows}
    if layout is Layout.JSON:
        typer.echo(json.dumps(filled, indent=2))
    else:
        typer.echo("\n\n".join(map(_table, filled.values())))


def _table(rows: Sequence[dict[str, Any]]) -> str:
    styles = {"weight": ".4f", "unknown_rate": ".2%", "perplexity": ",.2f", "shared_perplexity": ",.2f"}
    label, *numbers = rows[0]
    cells = [[row[label], *(f"{row[name]:{styles.get(name, ',')}}" for name in numbers)] for row in rows]
    return as_table([[label, *(name.replace("_", " ") for name in numbers)], *cells])


def as_table(rows: Sequence[Sequence[str]]) -> str:
    """As many columns as the first row has: labels to the left, then figures to the right."""
    padded = [
        [(cell.rjust if index else cell.ljust)(max(map(len, column))) for cell in column]
        for index, column in enumerate(zip(*rows, strict=False))
    ]
    return "\n".join("  ".join(line) for line in zip(*padded, strict=True))
