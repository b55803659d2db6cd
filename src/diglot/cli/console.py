"""Messages for the person at the terminal. They go to standard error; results go to standard output."""

import sys


def report_error(error: Exception) -> None:
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"error: {message}", file=sys.stderr)


def report_warning(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
