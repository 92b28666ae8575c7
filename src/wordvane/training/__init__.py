"""Training of word embeddings from a corpus or from co-occurrence counts."""
