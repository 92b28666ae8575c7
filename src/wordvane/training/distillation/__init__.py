"""Distillation of a teacher model into embeddings trained on a corpus."""
