"""Sparse word-word co-occurrence counts."""
