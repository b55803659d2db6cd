"""Groups of options that several commands take."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., Any]


def shared_options(name: str, build: Callable[..., object]) -> Callable[[Command], Command]:
    """A decorator that gives a command the options of `build`, and passes it their result as `name`."""
    shared = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for parameter in (shared.values() if own.name == name else [own])
        ]

        @functools.wraps(command)
        def run(**arguments: Any) -> Any:
            built = build(**{option: arguments.pop(option) for option in shared})
            return command(**arguments, **{name: built})

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
