"""The sample data and temporary files that examples written for gensim use."""
