"""`diglot serve`"""


def serve() -> None:
    raise NotImplementedError
