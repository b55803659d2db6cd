"""Models of a user's text: mixtures, their fusion into the search, topics and retrieval."""
