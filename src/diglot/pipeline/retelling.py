"""The second pass over the text: unsure turns are decoded again, with models adapted to their stories."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import mode

from diglot.language.labels import Labelled
from diglot.pipeline.recognition import ScorerFor, Spoken
from diglot.pipeline.turns import Written, is_confident
from diglot.text.fusion import Fusion
from diglot.text.guide import Choice, Guide
from diglot.text.scorers import Scorers
from diglot.text.stories import Story, adapted, stories
from diglot.whisper.search import Scorer

Read = Callable[[Sequence[Labelled], ScorerFor], list[Spoken]]

_WORTHWHILE = 0.15  # nats a word; speech with no story in it gains less
_SHARE, _AT_LEAST_S = 0.25, 25.0  # of the speech, that may be decoded again
_LEAST_LENGTH = 0.8  # a much shorter reading scores better only for what it left out


@dataclass(frozen=True, slots=True)
class _Doubt:
    written: Written
    story: Story
    promise: float


def retold(written: Sequence[Written], guide: Guide, scorers: Scorers, read: Read) -> list[Spoken]:
    """The phrases for which a better reading was found."""
    doubts = _affordable(
        list(_doubts(written, guide)), sum(each.turn.end - each.turn.start for each in written)
    )
    by_language = defaultdict(list)
    for doubt in doubts:
        by_language[doubt.written.turn.language].append(doubt)
    fusions = {language: _fusion(own, guide, scorers) for language, own in by_language.items()}
    steering = {language: scorers.scorer(fusion) for language, fusion in fusions.items()}
    labels = [item.label for doubt in doubts for item in doubt.written.items]
    again = {item.label: item for item in read(labels, lambda label: steering[label.language])}
    better: list[Spoken] = []
    for old in (doubt.written for doubt in doubts):
        new, scorer = (
            Written(old.turn, [again[item.label] for item in old.items]),
            steering[old.turn.language],
        )
        (old_text, old_score), (text, score) = (_scored(each, scorers, scorer) for each in (old, new))
        if score > old_score and len(text) >= _LEAST_LENGTH * len(old_text):
            better += new.items
    return better


def _doubts(written: Sequence[Written], guide: Guide) -> Iterator[_Doubt]:
    by_turn = {each.turn: each for each in written}
    for story in stories(list(by_turn), guide.tags(list(by_turn))):
        for language in dict.fromkeys(turn.language for turn in story):
            own = [by_turn[turn] for turn in story if turn.language == language]
            unsure = [sum(not is_confident(word) for word in each.words) for each in own]
            if not any(unsure) or not guide.library.of_language(language) or not guide.trust(language):
                continue
            base = mode(guide.winner(each.turn) for each in own).predictor
            rest = [turn for turn in guide.turns if turn.language == language and turn not in story]
            found = adapted(base, guide.library.passages, story, language, rest)
            if found and found.gain > _WORTHWHILE:
                for each, count in zip(own, unsure, strict=True):
                    if count:
                        yield _Doubt(each, found, found.gain * count / (each.turn.end - each.turn.start))


def _affordable(doubts: Sequence[_Doubt], speech_s: float) -> list[_Doubt]:
    """The most promising, in the order of their lanes and times."""
    left_s, chosen = max(_AT_LEAST_S, _SHARE * speech_s), []
    for doubt in sorted(doubts, key=lambda doubt: -doubt.promise):
        if (seconds := doubt.written.turn.end - doubt.written.turn.start) <= left_s:
            left_s -= seconds
            chosen.append(doubt)
    return sorted(chosen, key=lambda doubt: (doubt.written.turn.lane, doubt.written.turn.start))


def _fusion(doubts: Sequence[_Doubt], guide: Guide, scorers: Scorers) -> Fusion:
    """The stories of one language share windows, so their models contend as mixtures do."""
    label = doubts[0].written.items[0].label
    choice = Choice(guide.library.of_language(label.language), guide.trust(label.language))
    models = list(dict.fromkeys(doubt.story.model for doubt in doubts))
    return scorers.fusion(label.language, label.decoded_as, choice, models)


def _scored(written: Written, scorers: Scorers, scorer: Scorer | None) -> tuple[str, float]:
    assert scorer
    text = "".join(word.text for word in written.words)
    return text, sum(sum(word.log_probs) for word in written.words) + scorers.score(scorer, text)
