"""Evaluation on analogy, word similarity and word translation benchmarks."""
