"""`diglot adapt text`"""


def adapt_text() -> None:
    raise NotImplementedError
