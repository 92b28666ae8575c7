"""Baseline implementations with other libraries, which are imported lazily to time them fairly."""

import copy

import numpy as np

from benchmarks import peers
from benchmarks.harness import WORKERS
from benchmarks.survey.samples import MIN_COUNT, Sample

EPOCHS = 2


def tokenize(text: str) -> list[str]:
    import gensim.utils

    return gensim.utils.simple_preprocess(text, min_len=1, max_len=100)


def build_vocabulary(sample: Sample):
    from gensim.models import Word2Vec

    model = Word2Vec(vector_size=1, min_count=MIN_COUNT)
    model.build_vocab(map(tokenize, sample.read_text("text.txt").splitlines()))
    return model


def detect_phrases(sample: Sample):
    from gensim.models import Phrases

    sentences = list(map(tokenize, sample.read_text("text.txt").splitlines()))
    return list(Phrases(sentences, scoring="npmi", threshold=0.5).freeze()[sentences])


def train_word2vec(sample: Sample, *, sg: bool):
    from gensim.models import Word2Vec

    settings = {"min_count": MIN_COUNT, "epochs": EPOCHS, "sample": 1e-4, "workers": WORKERS}
    return Word2Vec(
        corpus_file=sample.get_path("tokens.txt"), vector_size=sample.dimensions, sg=sg, **settings
    ).wv


def train_fasttext(sample: Sample):
    import fasttext

    settings = {"minCount": MIN_COUNT, "epoch": EPOCHS, "thread": WORKERS, "verbose": 0}
    return fasttext.train_unsupervised(
        sample.get_path("tokens.txt"), dim=sample.dimensions, **settings
    )


def count_with_glove(sample: Sample) -> None:
    peers.count_with_glove(sample.run, corpus="tokens.txt", memory=1, min_count=MIN_COUNT)


def train_glove(sample: Sample) -> None:
    settings = {"memory": 1, "min_count": MIN_COUNT, "epochs": EPOCHS}
    peers.train_glove(sample.run, corpus="tokens.txt", dimensions=sample.dimensions, **settings)


def compute_svd(sample: Sample):
    from scipy.sparse.linalg import svds

    return svds(sample.sparse_counts.log1p().astype(np.float32), 50, random_state=0)


def load_counts(sample: Sample):
    from scipy import sparse

    words = sample.read_text("vocabulary.txt").split()
    return sparse.load_npz(sample.get_path("counts.npz")), {
        word: row for row, word in enumerate(words)
    }


def find_collocates(sample: Sample):
    row = sample.sparse_counts[[sample.word_ids[sample.word_a]]]
    return row.indices[np.argsort(-row.data)[:10]]


def build_count_table(sample: Sample):
    import pandas

    rows = [sample.word_ids[word] for word in sample.words]
    return pandas.DataFrame(
        sample.sparse_counts[rows][:, rows].toarray(), sample.words, sample.words
    )


def read_word_list(sample: Sample):
    import pandas

    return pandas.read_csv(sample.get_path("subset.txt"), header=None)[0].drop_duplicates().tolist()


def build_keyed_vectors(words, matrix):
    from gensim.models import KeyedVectors

    keyed_vectors = KeyedVectors(matrix.shape[1])
    keyed_vectors.add_vectors(list(words), matrix)
    return keyed_vectors


def extend_keyed_vectors(keyed_vectors, words, matrix):
    """Add vectors to a copy, because gensim's `add_vectors` modifies the model in place."""
    result = copy.copy(keyed_vectors)
    result.index_to_key = list(keyed_vectors.index_to_key)
    result.key_to_index = dict(keyed_vectors.key_to_index)
    result.expandos = dict(keyed_vectors.expandos)
    result.add_vectors(words, matrix)
    return result


def merge_halves(sample: Sample):
    first, second = sample.keyed_halves
    return extend_keyed_vectors(first, second.index_to_key, second.vectors)


def sample_vectors(sample: Sample):
    words = sample.keyed_vectors.index_to_key
    rows = np.random.default_rng(0).choice(len(words), len(sample.subset_words), replace=False)
    return sample.keyed_vectors.vectors_for_all([words[row] for row in rows])


def search_with_faiss(keyed_vectors, words, row_slice=slice(None)):
    import faiss

    normalized_rows = keyed_vectors.vectors[row_slice] / keyed_vectors.norms[row_slice, None]
    queries = normalized_rows[[keyed_vectors.key_to_index[word] for word in words]]
    return faiss.knn(queries, normalized_rows, 11, faiss.METRIC_INNER_PRODUCT)


def find_neighbors(sample: Sample):
    vocabulary_words = sample.keyed_vectors.index_to_key
    scores, rows = search_with_faiss(sample.keyed_vectors, sample.words)
    neighbor_lists = zip(rows[:, 1:].tolist(), scores[:, 1:].tolist(), strict=True)
    return [
        [(vocabulary_words[row], score) for row, score in zip(*result_pair, strict=True)]
        for result_pair in neighbor_lists
    ]


def count_shared_neighbors(sample: Sample, words, row_slice=slice(None)):
    neighbor_lists = [
        search_with_faiss(keyed_vectors, words, row_slice)[1].tolist()
        for keyed_vectors in (sample.keyed_vectors, sample.other_keyed_vectors)
    ]
    return [
        len({*first_ids} & {*second_ids})
        for first_ids, second_ids in zip(*neighbor_lists, strict=True)
    ]


def load_word2vec_binary(sample: Sample):
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(sample.get_path("model.bin"), binary=True)


def compute_norm_quantiles(sample: Sample):
    keyed_vectors = load_word2vec_binary(sample)
    keyed_vectors.fill_norms()
    return np.quantile(keyed_vectors.norms, [0, 0.5, 1])


def build_embedding_matrix(sample: Sample):
    keyed_vectors = sample.keyed_vectors
    matrix = np.zeros((len(sample.subset_words), keyed_vectors.vector_size), np.float32)
    for row, word in enumerate(sample.subset_words):
        if word in keyed_vectors:
            matrix[row] = keyed_vectors[word]
    return matrix


def evaluate_analogies(sample: Sample):
    return sample.keyed_vectors.evaluate_word_analogies(sample.get_path("questions.txt"))


def evaluate_word_pairs(sample: Sample):
    return sample.keyed_vectors.evaluate_word_pairs(sample.get_path("pairs.tsv"))


def project_pca(matrix, dimensions: int = 2):
    from sklearn.decomposition import PCA

    return PCA(dimensions).fit_transform(matrix)


def project_tsne(sample: Sample):
    from sklearn.manifold import TSNE

    rows = sample.keyed_vectors[sample.manifold_words]
    perplexity = min(30, (len(rows) - 1) / 3)
    return TSNE(perplexity=perplexity, metric="cosine", n_jobs=WORKERS).fit_transform(rows)


def project_umap(sample: Sample):
    import umap

    return umap.UMAP(metric="cosine", random_state=0, n_jobs=1).fit_transform(
        sample.keyed_vectors[sample.manifold_words]
    )


def fit_procrustes(sample: Sample, max_words: int):
    from scipy.linalg import orthogonal_procrustes

    shared_words = [
        word for word in sample.keyed_vectors.index_to_key if word in sample.other_keyed_vectors
    ][:max_words]
    rows = [
        keyed_vectors[shared_words]
        for keyed_vectors in (sample.keyed_vectors, sample.other_keyed_vectors)
    ]
    return orthogonal_procrustes(
        *(matrix / np.linalg.norm(matrix, axis=1)[:, None] for matrix in rows)
    )[0]


def align_models(sample: Sample):
    return sample.keyed_vectors.vectors @ fit_procrustes(sample, 20_000)


def compare_models(sample: Sample):
    words = sample.keyed_vectors.index_to_key[:10_000]
    displacements = (
        sample.keyed_vectors[words] @ fit_procrustes(sample, len(words))
        - sample.other_keyed_vectors[words]
    )
    return np.linalg.norm(displacements, axis=1), count_shared_neighbors(
        sample, words, slice(len(words))
    )


def cluster_words(sample: Sample):
    from sklearn.cluster import KMeans

    rows = sample.keyed_vectors[sample.subset_words]
    # wordvane also restarts k-means several times on a short list.
    restart_count = 8 if len(rows) < 200 else 1
    return KMeans(20, n_init=restart_count, random_state=0).fit_predict(
        rows / np.linalg.norm(rows, axis=1)[:, None]
    )


def run_weat(sample: Sample):
    from scipy.stats import permutation_test

    keyed_vectors = sample.keyed_vectors
    x, y, a, b = sample.groups
    direction = keyed_vectors.get_mean_vector(a) - keyed_vectors.get_mean_vector(b)
    scores = [
        np.array([keyed_vectors.get_vector(word, norm=True) for word in target_words]) @ direction
        for target_words in (x, y)
    ]
    return permutation_test(
        scores, lambda x, y, axis: x.mean(axis) - y.mean(axis), n_resamples=20_000
    )


def remove_direction(sample: Sample):
    direction = sample.keyed_vectors.get_mean_vector(
        [sample.word_a, sample.word_b], [1, -1], post_normalize=True
    )
    return sample.keyed_vectors.vectors - np.outer(
        sample.keyed_vectors.vectors @ direction, direction
    )


def compute_mean_vectors(sample: Sample, texts):
    keyed_vectors = sample.keyed_vectors
    return np.array([keyed_vectors.get_mean_vector(tokenize(text) or [""]) for text in texts])


def compute_wmd_matrix(sample: Sample, texts):
    token_lists = list(map(tokenize, texts))
    return [
        [sample.keyed_vectors.wmdistance(a, b) for b in token_lists[i:]]
        for i, a in enumerate(token_lists)
    ]


def scan_matrix(sample: Sample):
    """Read the whole matrix once, as a lower bound for jobs that have no peer."""
    return sample.keyed_vectors.vectors.max()


def save_counts(sample: Sample) -> None:
    from scipy import sparse

    sparse.save_npz(sample.get_path("out.npz"), sample.sparse_counts, compressed=False)


def build_data_frame(sample: Sample):
    import pandas

    keyed_vectors = sample.keyed_vectors
    return pandas.DataFrame(keyed_vectors.vectors, keyed_vectors.index_to_key, copy=True)
