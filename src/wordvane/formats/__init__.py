"""Readers and writers of embedding files, with one module per format."""
