"""Small words that open a phrase, so that a line should break before them and not after."""

from functools import cache

# For each language: its conjunctions and relatives, then its articles, prepositions and the like.
_WORDS = {
    "ca": (
        "i o però perquè que si quan mentre on com sinó encara ni",
        "el la els les un una uns unes a al als amb de del dels des en entre fins per pel pels sense sobre "
        "cap contra no es em ens us li hi ho va van ha han seu seva seus seves aquest aquesta molt més",
    ),
    "cs": (
        "a i ale nebo že aby když protože který která které kteří jestli než ani",
        "v ve na do z ze s se k ke o u po pro při za od bez před pod nad mezi přes",
    ),
    "de": (
        "und oder aber denn dass weil wenn ob als obwohl sondern während",
        "der die das den dem des ein eine einen einem einer eines in im an am auf aus bei mit nach von vom "
        "zu zum zur für über unter durch gegen ohne",
    ),
    "en": (
        "and or but because that which who whose when while where if although unless whether nor",
        "the a an of to in on at by for from with without into about over under between through my your his "
        "its our their i he she we they very inside near during after before against among across towards",
    ),
    "es": (
        "y e o u pero porque que si cuando mientras donde como aunque sino ni pues",
        "el la los las lo un una unos unas a al con contra de del desde en entre hacia hasta para por según "
        "sin sobre tras no se me te le les nos mi tu su sus este esta estos estas ha han muy más",
    ),
    "fr": (
        "et ou mais car que qui dont où si quand lorsque parce puisque comme ni",
        "le la les un une des du de à au aux en dans par pour sur sous avec sans chez entre vers ne se je tu "
        "il ils on ce cet cette ces mon ma mes son sa ses notre votre leur leurs très",
    ),
    "gl": (
        "e ou pero mais porque que se cando mentres onde como aínda senón nin pois",
        "o a os as un unha uns unhas ao á aos ás con co coa cos coas contra de do da dos das dun dunha desde "
        "en no na nos nas nun nunha entre ata para por polo pola polos polas sen sobre non seu súa seus súas "
        "este esta moi máis",
    ),
    "it": (
        "e ed o ma perché che se quando mentre dove come però né",
        "il lo la i gli le un uno una di a ad da in con su per tra fra del dello della dei degli delle al "
        "alla ai alle dal dalla nel nella nei sul sulla non si mi ti ci suo sua molto più",
    ),
    "pt": (
        "e ou mas porque que se quando enquanto onde como embora nem pois",
        "o a os as um uma uns umas ao à aos às com contra de do da dos das desde em no na nos nas num numa "
        "entre até para por pelo pela sem sobre não seu sua seus suas este esta muito mais",
    ),
    "ru": (
        "и а но или что чтобы если когда потому который которая которое которые где как хотя",
        "в во на с со к ко о об у по для при за от до из без под над между через не ни",
    ),
}

ABBREVIATIONS = frozenset(
    {"sr", "sra", "srta", "dr", "dra", "dna", "mr", "mrs", "ms", "prof", "st", "sta", "mme"}
)


@cache
def function_words(language: str) -> tuple[frozenset[str], frozenset[str]]:
    """Conjunctions, and other words that lead into the next. Untagged text gets those of every language."""
    known = [words for code, words in _WORDS.items() if language.partition("-")[0] in (code, "")]
    conjunctions = frozenset(word for words, _ in known for word in words.split())
    return conjunctions, frozenset(word for _, words in known for word in words.split())
