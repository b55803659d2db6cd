"""Which language each phrase is in."""
