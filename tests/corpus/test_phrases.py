import numpy as np
import pytest

import wordvane
from tests.synthetic import make_zipf_sentences
from wordvane import Tokenizer, read_corpus


def make_phrase_lines():
    rng = np.random.default_rng(0)
    lines = [" ".join(s) for s in make_zipf_sentences(0, 2000, 300)]
    return [f"{line} new york times" if rng.random() < 0.05 else line for line in lines]


def test_learn_phrases_matches_gensim():
    phrases = pytest.importorskip("gensim.models.phrases")
    sentences = [line.split() for line in make_phrase_lines()]
    sentences += [[f"a{n}", f"b{n}", f"a{n + 1}"] * n for n in range(9)]
    reference = phrases.Phrases(sentences, min_count=3, threshold=0.3, scoring="npmi")
    corpus = read_corpus(sentences, min_count=1, phrases=1, phrase_threshold=0.3)
    assert sum("_" in word for word in corpus.words) > 3
    assert list(corpus) == [reference[sentence] for sentence in sentences if sentence]


@pytest.mark.parametrize("connectors", [[], ["of", "the", "absent"]])
@pytest.mark.parametrize(("score", "scoring"), [("npmi", "npmi"), ("ratio", "default")])
def test_learn_phrases_score_and_connectors_match_gensim(score, scoring, connectors):
    phrases = pytest.importorskip("gensim.models.phrases")
    sentences = [line.split() for line in make_phrase_lines()]
    extra_lines = ["of bank of england the", "bank of the west", "bank of", "the west of england"]
    sentences += [line.split() for line in extra_lines] * 20
    threshold = 0.5 if score == "npmi" else 10
    reference = phrases.Phrases(
        sentences, 5, threshold, scoring=scoring, connector_words=frozenset(connectors)
    )
    corpus = read_corpus(
        sentences, min_count=5, phrases=1, phrase_score=score, connector_words=connectors
    )
    tokenizer = Tokenizer.from_record(corpus.tokenizer.record)
    assert ("bank_of_the_west" in corpus.words) == bool(connectors)
    for sentence in sentences[-150:]:
        assert tokenizer(" ".join(sentence)) == reference[sentence]


def test_connector_words_command_keeps_stop_word_inside_phrase(tmp_path, run_command):
    path, output = tmp_path / "text.txt", tmp_path / "model.safetensors"
    path.write_text("\n".join([*make_phrase_lines(), *["the Bank of England of"] * 20]))
    arguments = ["--phrases", "1", "--phrase-score", "ratio", "--connector-words", "of,the"]
    arguments += ["--stop-words", "of,the", "--method", "svd", "--dimensions", "4"]
    run_command("train", str(path), "-o", str(output), *arguments)
    words = wordvane.load(output).words
    assert "bank_of_england" in words and "of" not in words


@pytest.mark.parametrize(
    "options",
    [
        {"connector_words": ["of"]},
        {"phrase_score": "ratio"},
        {"phrase_threshold": 10, "phrases": 1},
        {"connector_words": "of", "phrases": 1},
    ],
)
def test_read_corpus_rejects_invalid_phrase_options(options):
    with pytest.raises(wordvane.SettingError, match=next(iter(options))):
        read_corpus(["a b"], **options)


def test_phrases_multiple_passes_apply_to_new_text(tmp_path):
    wordvane.save(
        wordvane.train(make_phrase_lines(), "svd", phrases=2, dimensions=4), tmp_path / "model"
    )
    vectors = wordvane.load(tmp_path / "model")
    assert "new_york_times" in vectors
    tokenizer = Tokenizer.from_record(vectors.metadata["tokenizer"])
    assert tokenizer("The New York Times, in New York") == [
        "the",
        "new_york_times",
        "in",
        "new_york",
    ]


def test_learn_phrases_does_not_join_across_dropped_word():
    lines = [f"bank of america w{n} w{n + 1}" for n in range(50)]
    assert "bank_america" not in read_corpus(lines, stop_words=["of"], phrases=1).words
