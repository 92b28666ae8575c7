import os

import numpy as np
import pytest

import wordvane
from tests.synthetic import compute_topic_purity, make_topic_lines, make_topic_words
from wordvane.corpus.demo_corpus import iter_stdlib_docstrings

TOPICS = make_topic_words(12, 50)
WORDS = [word for topic in TOPICS for word in topic]
NOISE = np.random.default_rng(0).normal(size=(len(WORDS), 24))
TEACHER_VECTORS = wordvane.Vectors(WORDS, np.repeat(np.eye(12, 24), 50, axis=0) + 0.1 * NOISE)
# Two words of a topic, then two of another: too little data to train on without a teacher.
SMALL_CORPUS = [
    " ".join(first.split()[:2] + second.split()[:2])
    for first, second in zip(make_topic_lines(600), make_topic_lines(600, seed=1), strict=True)
]


def encode_texts(texts):
    return [TEACHER_VECTORS.lookup(text.split())[0].sum(axis=0) for text in texts]


def train_small_model(text=SMALL_CORPUS, method="skipgram", **options):
    return wordvane.train(text, method, dimensions=16, **options)


@pytest.fixture
def model_directory(write_onnx_model):
    return write_onnx_model(WORDS, np.vstack([np.zeros((3, 24)), TEACHER_VECTORS.matrix]))


@pytest.mark.parametrize("teacher_name", ["encode_texts", "vectors", "vectors.txt", "model"])
def test_distill_improves_small_corpus(teacher_name, tmp_path, request):
    if teacher_name == "model":
        teacher = request.getfixturevalue("model_directory")
    elif teacher_name == "vectors.txt":
        teacher = tmp_path / teacher_name
        wordvane.save(TEACHER_VECTORS, teacher)
    else:
        teacher = TEACHER_VECTORS if teacher_name == "vectors" else encode_texts
    baseline, vectors = train_small_model(), train_small_model(teacher=teacher)
    assert vectors.words == baseline.words and vectors.dimensions == 16
    assert compute_topic_purity(baseline) < 0.7 and compute_topic_purity(vectors) > 0.9
    wordvane.save(vectors, tmp_path / "distilled")
    metadata = wordvane.load(tmp_path / "distilled").metadata["teacher"]
    assert metadata["name"] == teacher_name
    assert ("revision" in metadata) == (teacher_name == "model")


@pytest.mark.parametrize(
    "teacher_source", [encode_texts, TEACHER_VECTORS], ids=["function", "vectors"]
)
def test_distill_weights_corpus_by_word_frequency(teacher_source):
    common, rare = TOPICS[0][:2]
    lines = [line for line in make_topic_lines(3000) if not {common, rare} & set(line.split())]
    last_topic_lines = [line for line in lines if line[:7] in TOPICS[-1]]
    lines += [f"{common} {line} {common}" for line in last_topic_lines * 2]
    lines += [f"{rare} {line}" for line in last_topic_lines[:2]]
    vectors = train_small_model(lines, teacher=teacher_source, min_count=1)
    assert {neighbor.word for neighbor in vectors.most_similar(common, topn=5)} <= {
        *TOPICS[-1],
        rare,
    }
    teacher_centroid, corpus_centroid = (
        vectors[topic[2:]].mean(axis=0) for topic in (TOPICS[0], TOPICS[-1])
    )
    assert vectors.similarity(rare, teacher_centroid) > vectors.similarity(rare, corpus_centroid)


def test_distill_embeds_words_missing_from_teacher():
    vectors = train_small_model(make_topic_lines(3000), teacher=TEACHER_VECTORS.subset(WORDS[::2]))
    assert vectors.norms.min() > 0 and compute_topic_purity(vectors) > 0.95


def test_distill_refits_subwords():
    vectors = train_small_model(method="fasttext", teacher=encode_texts)
    queries = vectors.words[:100]
    nearest = [vectors.most_similar(f"{word}s", topn=1)[0].word for word in queries]
    topic_by_word = {word: n // 50 for n, word in enumerate(WORDS)}
    assert (
        np.mean(
            [topic_by_word[a] == topic_by_word[b] for a, b in zip(queries, nearest, strict=True)]
        )
        > 0.9
    )


def test_distill_passes_phrases_as_plain_text():
    encoded_texts = []
    lines = [f"{line} new york" for line in SMALL_CORPUS]
    vectors = train_small_model(
        lines, phrases=1, teacher=lambda texts: encoded_texts.extend(texts) or encode_texts(texts)
    )
    assert (
        "new_york" in vectors.words
        and "new york" in encoded_texts
        and "_" not in "".join(encoded_texts)
    )


def test_distill_resumes_from_cache(tmp_path):
    lines, encoded_texts, max_text_count = make_topic_lines(3000), [], 2000

    def encode_until_limit(texts):
        if len(encoded_texts) > max_text_count:
            raise KeyboardInterrupt
        encoded_texts.extend(texts)
        return encode_texts(texts)

    with pytest.raises(KeyboardInterrupt):
        train_small_model(lines, teacher=encode_until_limit, checkpoint=tmp_path / "run", workers=1)
    max_text_count = 10_000
    resumed = train_small_model(lines, teacher=encode_until_limit, checkpoint=tmp_path / "run")
    assert len(encoded_texts) < len(WORDS) + len(lines) + 10
    assert (
        resumed.matrix.tobytes() == train_small_model(lines, teacher=encode_texts).matrix.tobytes()
    )


def test_distill_cache_distinguishes_teachers_with_same_name(tmp_path):
    first, second = (lambda texts, k=k: np.array(encode_texts(texts)) ** k for k in (1, 3))
    train_small_model(teacher=first, checkpoint=tmp_path / "run")
    actual = train_small_model(teacher=second, checkpoint=tmp_path / "run")
    assert actual.matrix.tobytes() == train_small_model(teacher=second).matrix.tobytes()


def test_distill_is_identical_on_threads_dask_and_cli(model_directory, tmp_path, run_command):
    distributed = pytest.importorskip("distributed")
    text = tmp_path / "text.txt"
    text.write_text("\n".join(make_topic_lines(2500)), encoding="utf-8")
    expected = train_small_model(text, teacher=model_directory, workers=1).matrix.tobytes()
    with distributed.Client(processes=False, dashboard_address=None) as client:
        assert (
            train_small_model(text, teacher=model_directory, scheduler=client).matrix.tobytes()
            == expected
        )
    options = "--method", "skipgram", "--dimensions", 16, "--workers", 3
    assert (
        run_command(
            "train", text, "-o", tmp_path / "m", "--teacher", model_directory, *options
        ).status
        == 0
    )
    assert wordvane.load(tmp_path / "m").matrix.tobytes() == expected


@pytest.mark.parametrize(
    ("teacher_source", "message"),
    [
        (3, "teacher must be"),
        ("nowhere", "nowhere"),
        (
            lambda texts: np.ones((2, 3)),
            r"teacher must return shape \(1, dimensions\), got \(2, 3\)",
        ),
        (lambda texts: np.full((len(texts), 3), np.nan), "teacher returned NaN"),
        (lambda texts: np.ones((len(texts), 3)), "identical or zero embeddings"),
        (lambda texts: np.eye(len(texts)), "embedding sizes: 1 and"),
        (wordvane.Vectors(["other"], [[1, 2]]), "identical or zero embeddings"),
    ],
)
def test_distill_rejects_invalid_teacher(teacher_source, message):
    with pytest.raises(wordvane.WordvaneError, match=message):
        train_small_model(teacher=teacher_source)


def test_distill_rejects_counts():
    with pytest.raises(wordvane.SettingError, match="teacher"):
        wordvane.train(wordvane.count(SMALL_CORPUS), teacher=encode_texts)


def test_distill_with_two_sentences():
    vectors = wordvane.train(
        [" ".join(TOPICS[0][:3]), " ".join(TOPICS[1][:3])], teacher=encode_texts
    )
    assert vectors.most_similar(TOPICS[0][0])[0].word in TOPICS[0]


@pytest.mark.skipif(not os.environ.get("WORDVANE_TEST_TEACHER"), reason="downloads 24 MB")
def test_distill_with_real_sentence_transformer():
    pytest.importorskip("onnxruntime")
    corpus = wordvane.read_corpus(list(iter_stdlib_docstrings())[::3], documents=True)
    distilled = wordvane.train(corpus, teacher="hf:Xenova/all-MiniLM-L6-v2")
    assert len(distilled.metadata["teacher"]["revision"]) == 40
    assert distilled.similarity("begin", "start") > 0.5 > distilled.similarity("begin", "socket")
    assert distilled.most_similar("deletable", topn=1)[0].word.startswith("delet")
    assert "remove" in [neighbor.word for neighbor in distilled.most_similar("delete", topn=8)]
