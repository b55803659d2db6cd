"""What diglot raises. Each message is one line that names the file, the cause and, if any, the remedy."""


class DiglotError(Exception):
    """A failure that the user can act on, as opposed to a bug."""


class AudioError(DiglotError):
    """A recording cannot be read."""


class ModelError(DiglotError):
    """A checkpoint cannot be found, fetched or used."""


class FormatError(DiglotError):
    """A transcript file is malformed, or cannot be written in the format asked for."""


class ProfileError(DiglotError):
    """A profile is missing, damaged, too new, or fitted to other weights."""


class DataError(DiglotError):
    """The clips or the text given to learn from will not do."""


class OptionError(DiglotError, ValueError):
    """A setting is unknown or out of range."""
