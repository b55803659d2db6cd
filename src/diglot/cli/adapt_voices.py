"""`diglot adapt voices`"""


def adapt_voices() -> None:
    raise NotImplementedError
