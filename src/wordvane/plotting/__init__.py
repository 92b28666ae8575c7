"""Static and interactive figures of embeddings and of analysis results."""
