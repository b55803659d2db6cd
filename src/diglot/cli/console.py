"""Messages for the person at the terminal. They go to standard error; results go to standard output."""

import sys

from diglot.files import cause_of


def report_error(error: Exception) -> None:
    print(f"error: {cause_of(error)}", file=sys.stderr)


def report_warning(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
