"""Text classification: a linear model over n-grams, and fastText's supervised models."""
