"""Linear interpolation of models: P(w | h) = Σ weight · P_model(w | h)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from diglot.errors import OptionError
from diglot.ngram.arrays import Flags, Floats
from diglot.ngram.backoff import balanced
from diglot.ngram.model import BackoffModel, log_of
from diglot.ngram.sequences import Alphabet, Sequences
from diglot.ngram.trie import Trie, union

State = tuple[int, ...]

_MAX_ROUNDS = 2000
_TOLERANCE = 1e-5  # nats an event: perplexity ends within 0.001% of its minimum


def em_weights(log_probs: Floats) -> Floats:
    """The weights that make events most likely, from log-probabilities of shape (model, event)."""
    if not log_probs.size:
        raise OptionError("there is no text to fit the weights on")
    probs = np.exp(log_probs - log_probs.max(axis=0))
    weights = np.full(len(probs), 1 / len(probs))
    for _ in range(_MAX_ROUNDS):
        gradient = probs @ (1 / (weights @ probs)) / probs.shape[1]
        weights = weights * gradient
        # The likelihood is concave, so the steepest slope bounds what is still to be gained.
        if gradient.max() - 1 < _TOLERANCE:
            break
    return weights


@dataclass(frozen=True, eq=False)
class Mixture:
    """Models of one alphabet, consulted at each query. It scores as a `BackoffModel` does.

    The weights are scaled to sum to one, and are equal if none are given.
    """

    models: Sequence[BackoffModel]
    weights: Sequence[float] = ()

    def __post_init__(self) -> None:
        if len({model.alphabet for model in self.models}) != 1:
            raise OptionError("a mixture needs one or more models, all with the same alphabet")
        weights = np.array(self.weights if len(self.weights) else [1] * len(self.models), np.float64)
        if len(weights) != len(self.models):
            raise OptionError(f"there are {len(self.models)} models but {len(weights)} weights")
        if not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
            raise OptionError("weights must be numbers of zero or more, and not all zero")
        object.__setattr__(self, "models", tuple(self.models))
        object.__setattr__(self, "weights", tuple((weights / weights.sum()).tolist()))

    @property
    def alphabet(self) -> Alphabet:
        return self.models[0].alphabet

    def fitted(self, validation: Sequences, counted: Flags | None = None) -> "Mixture":
        """The same models, with the weights of least perplexity on these events, or on those `counted`."""
        log_probs = self._by_model(validation)
        return Mixture(
            self.models, em_weights(log_probs if counted is None else log_probs[:, counted]).tolist()
        )

    def unigram_probs(self) -> Floats:
        return np.asarray(self._weights @ [model.unigram_probs() for model in self.models])

    def start(self) -> State:
        return tuple(model.start() for model in self.models)

    def no_context(self) -> State:
        return tuple(model.no_context() for model in self.models)

    def advance(self, state: State, symbol: int) -> tuple[float, State]:
        steps = [model.advance(own, symbol) for model, own in zip(self.models, state, strict=True)]
        log_probs, after = zip(*steps, strict=True)
        return float(self._mixed(log_probs)), after

    def advance_many(self, state: State, symbols: ArrayLike) -> tuple[Floats, list[State]]:
        steps = [model.advance_many(own, symbols) for model, own in zip(self.models, state, strict=True)]
        log_probs, after = zip(*steps, strict=True)
        return self._mixed(log_probs), list(zip(*after, strict=True))

    def finish(self, state: State) -> float:
        return self.advance(state, self.alphabet.end)[0]

    def event_log_probs(self, sequences: Sequences) -> Floats:
        return self._mixed(self._by_model(sequences))

    def score(self, sequences: Sequences) -> Floats:
        return sequences.totals(self.event_log_probs(sequences))

    def merged(self) -> BackoffModel:
        """One back-off model: exact for each n-gram that some model has, and close for the others."""
        used = [(weight, model) for weight, model in zip(self.weights, self.models, strict=True) if weight]
        trie = union([model.trie for _, model in used])
        probs = np.zeros(len(trie))
        for weight, model in used:
            probs += weight * np.exp(_log_probs_of(trie, model))
        return balanced(trie, log_of(probs))

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self.weights)

    def _by_model(self, sequences: Sequences) -> Floats:
        return np.stack([model.event_log_probs(sequences) for model in self.models])

    def _mixed(self, log_probs: ArrayLike) -> Floats:
        return log_of(self._weights @ np.exp(log_probs))


def _log_probs_of(trie: Trie, model: BackoffModel) -> Floats:
    """What the model gives each n-gram of another trie."""
    log_probs, states = np.zeros(len(trie)), np.full(len(trie), model.no_context())
    for order in range(1, trie.order + 1):
        level = trie.level(order)
        log_probs[level], states[level] = model.advance_arrays(
            states[trie.parents(order)], trie.symbols(order)
        )
    return log_probs
