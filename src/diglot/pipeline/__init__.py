"""The passes that turn a recording into segments."""
