"""Made-up text: a sentence takes one choice from each slot."""

import random

from diglot.text.folding import sentences
from diglot.text.turns import Turn

WEATHER = (
    "The weather|The morning|The evening|The coast|The weekend",
    "will be|was|may be|stays|turns",
    "cold|warm|wet|dry|cloudy|sunny",
    "and windy|and calm|and grey|and mild",
    "in the north|in the south|in Karnota|over the hills",
    "tomorrow|today|on Monday|next week",
)
SPORTS = (
    "The team|Our striker|The keeper|Their captain|The coach",
    "scored|missed|saved|wanted|celebrated",
    "two goals|a penalty|the winner|a free kick",
    "against the champions|against the visitors|for the club|at the stadium",
    "in the final|before half time|after the break|last season",
)
SPANISH = (
    "Los niños|Las niñas|Los vecinos|Mis amigos|Las maestras",
    "van|llegan|vuelven|caminan",
    "a la escuela|a la plaza|al mercado|a su casa",
    "todos los días|los lunes|cada semana|con sus padres",
    "por la mañana|por la tarde|muy temprano|de noche",
)


def prose(slots, count, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choice(slot.split("|")) for slot in slots) + "." for _ in range(count)]


def written(path, slots, count=200, seed=0):
    path.write_text("\n".join(prose(slots, count, seed)), encoding="utf-8")
    return path


def turns(lines, language="en", start=0, jingles=()):
    return [
        Turn(at, at + 1, 0, language, own, own, 0.8 if at in jingles else 0.02)
        for at, own in enumerate((tuple(sentences(line)) for line in lines), start)
    ]
