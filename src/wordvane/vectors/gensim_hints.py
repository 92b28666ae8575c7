"""Error messages that name the replacement for each attribute of gensim's models."""

_REPLACEMENTS = {
    ("wv",): "the vectors themselves",
    ("key_to_index", "vocab", "get_index"): "word in vectors, or vectors.vocabulary.row(word)",
    ("has_index_for",): "word in vectors",
    ("index_to_key", "index2word"): "vectors.words",
    ("vector_size",): "vectors.dimensions",
    ("vectors", "syn0"): "vectors.matrix",
    ("get_vector", "word_vec"): "vectors[word]",
    ("get_vecattr",): "vectors.vocabulary.counts",
    ("get_normed_vectors", "init_sims", "unit_normalize_all"): "vectors.normalized()",
    ("similar_by_word", "similar_by_key", "similar_by_vector"): "vectors.most_similar",
    ("most_similar_cosmul",): 'vectors.analogy(a, b, c, rule="mul")',
    ("most_similar_to_given",): "vectors.most_similar(word, within=words)",
    ("vectors_for_all",): "vectors.subset(words, skip_unknown=True)",
    ("add_vector", "add_vectors"): "wordvane.extend(vectors, words, matrix)",
    ("get_mean_vector", "n_similarity"): 'wordvane.text_vectors(vectors, [tokens], method="mean")',
    ("wmdistance",): "wordvane.wmd(vectors, a, b)",
    ("evaluate_word_analogies", "evaluate_word_pairs"): "wordvane.evaluate(vectors, path)",
    ("save", "save_word2vec_format"): "wordvane.save(vectors, path)",
    ("load", "load_word2vec_format"): "wordvane.load(path)",
    ("train", "build_vocab"): "wordvane.train(text, start=vectors)",
}


def make_attribute_error(name: str) -> AttributeError:
    """Create the error for the missing attribute `name`, with its replacement if there is one."""
    message = f"'Vectors' object has no attribute {name!r}"
    for gensim_names, replacement in _REPLACEMENTS.items():
        if name in gensim_names:
            return AttributeError(f"{message}; use {replacement}")
    return AttributeError(message)
