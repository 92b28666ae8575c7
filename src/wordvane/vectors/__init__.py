"""Word embeddings, their vocabularies and subword tables, and similarity queries."""
