"""Dimensionality reduction and clustering of word embeddings."""
