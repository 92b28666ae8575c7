"""The corpus: documents and their metadata, stored as a stream of word ids."""
