import subprocess
import sys
from collections import Counter

import pytest

import wordvane
from tests.synthetic import make_zipf_sentences
from wordvane import SettingError, TrainingError, read_corpus


def test_read_corpus_with_custom_tokenizer():
    corpus = read_corpus(["a,b c", "b c,d"], tokenizer=lambda line: line.split(","))
    assert list(corpus) == [["a", "b c"], ["b c", "d"]]
    with pytest.raises(SettingError, match="list of strings"):
        read_corpus(["a b"], tokenizer=str.lower)


@pytest.mark.parametrize("seed", range(5))
def test_read_corpus_vocabulary_matches_counter(seed):
    sentences = make_zipf_sentences(seed)
    counts = Counter(word for sentence in sentences for word in sentence)
    ranked = sorted(
        (w for w in counts if counts[w] >= 8 and w != "w1"), key=lambda w: (-counts[w], w)
    )[:25]
    options = {"min_count": 8, "max_words": 25, "stop_words": ["W1"]}
    lines = [" ".join(sentence) for sentence in sentences]
    expected = [[word for word in sentence if word in ranked] for sentence in sentences]
    for corpus in (
        read_corpus(lines, **options),
        wordvane.read_corpus(read_corpus(lines), **options),
    ):
        assert corpus.words == tuple(ranked)
        assert corpus.word_counts.tolist() == [counts[word] for word in ranked]
        assert list(corpus) == [sentence for sentence in expected if sentence]
        assert len(corpus) == sum(map(bool, expected))


def test_read_corpus_default_min_count_grows_with_size():
    assert read_corpus(["a b", "b c"]).words == ("b", "a", "c")
    assert "once" not in read_corpus(["a b"] * 6000 + ["once"]).words


def test_read_corpus_counts_boundary_tokens():
    corpus = read_corpus(["a b", "", "!", "b"], boundaries=True)
    assert list(corpus) == [["<START>", "a", "b", "<END>"], ["<START>", "b", "<END>"]]
    assert dict(zip(corpus.words, corpus.word_counts, strict=True))["<END>"] == 2


def test_read_corpus_rejects_empty_corpus_and_vocabulary():
    for source in [], [""], [[]], ["..."]:
        with pytest.raises(TrainingError, match="empty"):
            read_corpus(source)
    with pytest.raises(TrainingError, match=r"empty vocabulary.*min_count=2"):
        read_corpus(["a b"], min_count=2)


def test_read_corpus_token_lists_preserve_case():
    corpus = read_corpus([["US", "told", "us", "Paris"]], stop_words=["US"])
    assert list(corpus) == [["told", "us", "Paris"]]
    assert corpus.tokenizer("in Paris") == ["in", "Paris"]


def test_read_corpus_does_not_import_pandas(tmp_path):
    (tmp_path / "text.txt").write_text("New York, New York!\n" * 5 + "a b", encoding="utf-8")
    program = (
        "import sys, wordvane; "
        "model = wordvane.train('text.txt', 'svd', phrases=1, boundaries=True, stop_words=['a']); "
        "wordvane.text_vectors(model, ['new york x'] * 100); "
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0


def test_read_corpus_preserves_resource_limits():
    corpus = wordvane.read_corpus(["a b", "b c"], workers=3)
    assert wordvane.read_corpus(corpus) is corpus
    assert wordvane.read_corpus(corpus, min_count=2).create_executor().thread_count == 3
    assert wordvane.read_corpus(corpus, workers=5).create_executor().thread_count == 5
