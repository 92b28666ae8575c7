"""Corpus input: from files, data frames and iterables to Arrow batches of text."""
