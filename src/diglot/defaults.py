"""Defaults that the command shows in its help, and so must be quick to import."""

DEFAULT_MODEL = "large-v3-turbo"
