"""Embeddings of entire texts, and distances between texts."""
