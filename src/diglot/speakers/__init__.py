"""Who speaks: embeddings, clustering, enrolled voices and classes."""
