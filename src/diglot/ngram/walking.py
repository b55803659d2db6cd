"""Compiled look-ups in a trie. A state is the node of the longest context that the model has."""

import numpy as np

from diglot.ngram.arrays import Floats, Integers
from diglot.ngram.compiled import inlined, kernel
from diglot.ngram.trie import MAX_ORDER, ROOT, SYMBOL_BITS, SYMBOL_MASK

# The trie's keys, slots and suffixes; the log-probabilities and back-offs; the first node of the top order.
Tables = tuple[Integers, Integers, Integers, Floats, Floats, int]

_BLOCK = 1024
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: 2**64 over the golden ratio


@inlined
def _home(key: int, mask: int) -> int:
    mixed = np.uint64(key) * _GOLDEN
    return int(np.int64(mixed >> np.uint64(32))) & mask


@inlined
def _child(keys: Integers, slots: Integers, parent: int, symbol: int) -> int:
    """The node that extends `parent`, or ROOT if there is none."""
    key, mask = parent << SYMBOL_BITS | symbol, len(slots) - 1
    slot, node = _home(key, mask), ROOT
    for _ in range(len(slots)):
        node = slots[slot]
        if node == ROOT or keys[node] == key:
            break
        slot = (slot + 1) & mask
    return node


@kernel
def index(keys: Integers, first_bigram: int) -> Integers:
    size = 2
    while size <= 2 * (len(keys) - first_bigram):
        size *= 2
    slots = np.zeros(size, np.int32)
    for node in range(first_bigram, len(keys)):
        slot = _home(keys[node], size - 1)
        while slots[slot] != ROOT:
            slot = (slot + 1) & (size - 1)
        slots[slot] = node
    return slots


@kernel
def link(keys: Integers, slots: Integers, first_bigram: int) -> Integers:
    suffixes = np.zeros(len(keys), np.int32)
    for node in range(first_bigram, len(keys)):
        context, symbol = suffixes[keys[node] >> SYMBOL_BITS], keys[node] & SYMBOL_MASK
        found = ROOT
        while context != ROOT and found == ROOT:
            found = _child(keys, slots, context, symbol)
            context = suffixes[context]
        suffixes[node] = symbol + 1 if found == ROOT else found
    return suffixes


@inlined
def _step(tables: Tables, state: int, symbol: int) -> tuple[float, int]:
    keys, slots, suffixes, log_probs, log_backoffs, first_longest = tables
    node, total = symbol + 1, 0.0
    for _ in range(MAX_ORDER):
        if state == ROOT:
            break
        found = _child(keys, slots, state, symbol)
        if found != ROOT:
            node = found
            break
        total += log_backoffs[state]
        state = suffixes[state]
    return total + log_probs[node], suffixes[node] if node >= first_longest else node


@kernel
def step(tables: Tables, state: int, symbol: int) -> tuple[float, int]:
    return _step(tables, state, symbol)


@kernel
def step_each(
    tables: Tables, states: Integers, symbols: Integers, width: int
) -> tuple[Floats, Integers, bool]:
    """`states` has one item for each symbol, or one for all. The flag says that every symbol was valid."""
    scores, after = np.empty(len(symbols)), np.empty(len(symbols), np.int64)
    stride = 1 if len(states) > 1 else 0
    for i in range(len(symbols)):
        if not 0 <= symbols[i] < width:
            return scores, after, False
        scores[i], after[i] = _step(tables, states[i * stride], symbols[i])
    return scores, after, True


@kernel
def _children(keys: Integers, slots: Integers, wanted: Integers, nodes: Integers) -> None:
    """`_child` for many keys, into `nodes`.

    One at a time, each look-up would wait for memory. In short loops without branches, the processor has many
    reads under way at once.
    """
    pending, mask, count = np.empty(len(wanted), np.uint32), len(slots) - 1, 0
    for i in range(len(wanted)):
        nodes[i], pending[count] = ROOT, i
        count += wanted[i] >> SYMBOL_BITS != ROOT
    tried, held = np.empty(count, np.int64), np.empty(count, np.int64)
    for probe in range(len(slots)):
        trying, count = count, 0
        for j in range(trying):
            tried[j] = (_home(wanted[pending[j]], mask) + probe) & mask
        for j in range(trying):
            tried[j] = slots[np.uint64(tried[j])]
        for j in range(trying):
            held[j] = keys[np.uint64(tried[j])]
        for j in range(trying):
            i = pending[count] = pending[j]
            nodes[i] = tried[j]
            count += (tried[j] != ROOT) & (held[j] != wanted[i])
        if not count:
            break


@kernel
def walk(tables: Tables, order: int, events: Integers, end: int) -> Floats:
    """Score events, of which `end` closes each sequence, one order of a block of them at a time."""
    keys, slots, _, log_probs, log_backoffs, _ = tables
    scores = np.zeros(len(events))
    nodes, longest, wanted = (
        np.empty(_BLOCK, np.int64),
        np.empty(_BLOCK, np.int64),
        np.empty(_BLOCK, np.int64),
    )
    start = end + 2  # the node of the start mark, which follows the end mark
    carried = np.full(order + 2, ROOT)  # by order, the context of the next block's first event
    carried[2] = start
    for first in range(0, len(events), _BLOCK):
        block, out = events[first : first + _BLOCK], scores[first : first + _BLOCK]
        for i in range(len(block)):
            nodes[i] = longest[i] = block[i] + 1
        for level in range(2, order + 1):
            parent, opening = carried[level], start if level == 2 else ROOT
            for i in range(len(block)):
                wanted[i] = parent << SYMBOL_BITS | block[i]
                parent = nodes[i] + (opening - nodes[i]) * (block[i] == end)
            carried[level] = parent
            _children(keys, slots, wanted[: len(block)], nodes)
            for i in range(len(block)):
                # A match cancels the back-off weights so far. A miss adds that of its context.
                missed = nodes[i] == ROOT
                wanted[i] = (wanted[i] >> SYMBOL_BITS) * missed
                longest[i], out[i] = max(longest[i], nodes[i]), out[i] * missed
            for i in range(len(block)):
                out[i] += log_backoffs[wanted[i]]
        for i in range(len(block)):
            out[i] += log_probs[longest[i]]
    return scores
