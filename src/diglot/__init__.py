"""Transcribe recordings in which people switch language."""
