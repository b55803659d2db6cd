"""`diglot serve`: an OpenAI-compatible API, live captions, and a page for corrections."""
