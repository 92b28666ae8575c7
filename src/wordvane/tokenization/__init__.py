"""Tokenization: from raw text to batches of token ids."""
