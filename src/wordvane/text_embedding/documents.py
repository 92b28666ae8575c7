"""Document embeddings as `Vectors`, so that every operation on words applies to documents."""

from collections.abc import Mapping
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.grouping import Bins, DocumentGroups, group_documents
from wordvane.exceptions import Option, SettingError
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.text_embedding.encoder import PoolingMethod, TextEncoder
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import batch_by_size
from wordvane.vectors.operations import make_unique_names
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.vocabulary import Vocabulary

_BATCH_CHARACTERS = 1 << 25
_MIN_BATCH_CHARACTERS = 1 << 20
# The peak memory of tokenizing and counting a batch, per character.
_BYTES_PER_CHARACTER = 40
# A text's fixed cost in a batch, as a Python string and a row of sparse counts, in characters.
_TEXT_OVERHEAD_CHARACTERS = 8
# A name, as a Python string and an entry of the vocabulary's index.
_BYTES_PER_NAME = 120


def document_vectors(
    vectors: Vectors,
    corpus: CorpusSource,
    *,
    name: str | None = None,
    by: str | None = None,
    bins: Bins = None,
    method: PoolingMethod = "auto",
    **options: Unpack[ReadCorpusOptions],
) -> Vectors:
    """Embed each document of a corpus, for search, clustering and plotting.

    A document's row equals `text_vectors` of its text with the same `method` and `tokenizer`, so
    `most_similar(text_vectors(vectors, "a query"))` on the result is a semantic search.

    Args:
        vectors: The word embeddings.
        corpus: A `Corpus`, or a source that `read_corpus` accepts.
        name: The document field that labels each row. By default, the document's file or number.
        by: A field whose groups get one row each, such as a speaker or a party. A row is the mean
            of the group's document embeddings, without the documents that have no known word.
        bins: The bins or periods of a numeric or date `by`, as in `trend`.
        method: The pooling method, as in `text_vectors`.
        **options: The options of `read_corpus`. `tokenizer` also splits the texts that are
            embedded, for which it defaults to the model's.

    Returns:
        Vectors with one row per document, in corpus order. With `by`, one row per group, and
        `vocabulary.counts` has the number of documents that each row pools.

    Raises:
        SettingError: If an argument is invalid or `name` or `by` is not a field.
        FileError: If the source cannot be read.
        ResourceError: If the result does not fit in `memory`.
    """
    if name is not None and by is not None:
        raise SettingError(Option("name", name), " cannot be combined with ", Option("by", by))
    if bins is not None and by is None:
        raise SettingError(Option("bins", bins), " requires ", Option("by"))
    tokenizer = options.get("tokenizer")
    encoder = TextEncoder(vectors, method, tokenizer=tokenizer)
    if tokenizer is None or isinstance(corpus, Corpus):
        options.pop("tokenizer", None)
    corpus = read_corpus(corpus, **options)
    metadata = {"documents": {"method": method}}
    if by is not None:
        groups = group_documents(corpus.documents, by, bins, auto_bins=False, max_groups=None)
        return _pool_groups(_embed_documents(encoder, corpus, vectors.dimensions), groups, metadata)
    names = None if name is None else list(map(_format_name, corpus.documents[name].tolist()))
    matrix = as_readonly(_embed_documents(encoder, corpus, vectors.dimensions))
    return Vectors(
        corpus.documents.names if names is None else make_unique_names(names),
        matrix,
        metadata=metadata,
    )


def _pool_groups(
    matrix: NDArray[np.float32], groups: DocumentGroups, metadata: Mapping[str, object]
) -> Vectors:
    indicators = groups.to_matrix().T.astype(np.float32)
    document_counts = (indicators @ matrix.any(axis=1)).astype(np.int64)
    means = (indicators @ matrix) / np.maximum(document_counts, 1)[:, np.newaxis]
    vocabulary = Vocabulary(make_unique_names(map(_format_name, groups.labels)), document_counts)
    return Vectors(vocabulary, means, metadata=metadata)


def _embed_documents(encoder: TextEncoder, corpus: Corpus, dimensions: int) -> NDArray[np.float32]:
    """Embed the documents in batches that fit the corpus's memory budget."""
    document_count = len(corpus.documents)
    budget = corpus.create_executor().budget
    result_bytes = document_count * (np.float32().nbytes * dimensions + _BYTES_PER_NAME)
    spare_characters = (budget.get_available_bytes() - result_bytes) // _BYTES_PER_CHARACTER
    batch_size = min(_BATCH_CHARACTERS, max(_MIN_BATCH_CHARACTERS, spare_characters // 2))
    budget.reserve(
        result_bytes + batch_size * _BYTES_PER_CHARACTER,
        f"embedding {document_count:,} documents in {dimensions} dimensions",
    )
    sums = np.empty((document_count, dimensions), np.float32)
    # Each text also has a row in its batch's sums.
    overhead = _TEXT_OVERHEAD_CHARACTERS + np.float32().nbytes * dimensions // _BYTES_PER_CHARACTER
    start = 0
    for texts in batch_by_size(corpus.texts(), lambda text: len(text) + overhead, batch_size):
        sums[start : start + len(texts)] = encoder.compute_sums(texts)
        start += len(texts)
    return encoder.postprocess(sums)


def _format_name(value: object) -> str:
    text = "" if value is None else str(value)
    return " ".join(text.split()) or "untitled"
