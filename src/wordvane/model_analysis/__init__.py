"""Alignment, comparison and bias measurement of trained embeddings."""
