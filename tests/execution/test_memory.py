import os
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import proclimits
import pytest

import wordvane
from tests.synthetic import make_topic_lines, make_zipf_sentences
from wordvane import ResourceError, SettingError
from wordvane.cooccurrence import counting
from wordvane.corpus import builder, word_counts
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import CorpusPartition, TokenBlockStats
from wordvane.exceptions import Option
from wordvane.execution.blocks import ArrayFile, Block, FileRegion
from wordvane.execution.memory import MemoryBudget, check_memory, parse_size


@pytest.fixture
def force_spilling(monkeypatch):
    """Return a function that makes later stages use small blocks and spill all of them."""

    def spill_block(budget, block):
        budget._spill_block(block)
        return block

    def apply_patches():
        monkeypatch.setattr(MemoryBudget, "store_block", spill_block)
        monkeypatch.setattr(builder, "_SHARD_BYTES", 20_000)
        monkeypatch.setattr(builder, "_MIN_SHARD_BYTES", 20_000)
        monkeypatch.setattr(counting, "SEGMENT_TOKENS", 9000)
        monkeypatch.setattr(counting, "_MIN_BLOCK_NNZ", 30_000)
        monkeypatch.setattr(counting, "MAX_BLOCK_NNZ", 30_000)
        monkeypatch.setattr(word_counts, "_MAX_BUCKET_BYTES", 500_000)

    return apply_patches


@pytest.fixture
def container_limit(monkeypatch):
    """Simulate a container with a limit of 1GB, of which 400MB is free."""
    container = proclimits.MemoryBudget(limit=10**9, used=6 * 10**8, available=4 * 10**8)
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: container)


def test_parse_size_accepts_decimal_and_binary_units():
    assert list(map(parse_size, ["2GB", "1.5 GiB", "500m", 77])) == [2e9, 1.5 * 2**30, 5e8, 77]


def test_parse_size_rejects_invalid_text():
    with pytest.raises(SettingError, match=r"memory.*'lots'"):
        parse_size("lots")


def test_check_memory_respects_container_limit(container_limit):
    check_memory(10**9, "model.bin")
    with pytest.raises(ResourceError, match=r"model\.bin.*only 1000MB.*use limit="):
        check_memory(10**9 + 1, "model.bin", "use ", Option("limit"))


def test_memory_budget_defaults_to_fraction_of_free_container_memory(container_limit):
    with pytest.raises(ResourceError, match=r"only 3\d\dMB"):
        MemoryBudget(None, None).check_available(10**9, "test")


@pytest.mark.parametrize("method", ["svd", "skipgram", "cbow", "fasttext", "glove"])
def test_train_is_identical_when_spilling(method, force_spilling, tmp_path, assert_vectors_equal):
    lines = make_topic_lines(6000, 32)  # Enough words to use the sparse SVD.
    expected = wordvane.train(lines, method)
    force_spilling()
    assert_vectors_equal(wordvane.train(lines, method, scratch=tmp_path), expected)
    assert os.listdir(tmp_path) == []


def test_read_corpus_counts_exactly_with_hash_partitioning(force_spilling):
    sentences = [
        [*sentence, f"hapax{index}", f"pair{index // 2}"]
        for index, sentence in enumerate(make_zipf_sentences(0, 20_000))
    ]
    force_spilling()
    corpus = wordvane.read_corpus(sentences, min_count=2)
    frequencies = Counter(word for sentence in sentences for word in sentence)
    expected = {word: count for word, count in frequencies.items() if count >= 2}
    assert dict(zip(corpus.words, corpus.word_counts.tolist(), strict=True)) == expected


def test_read_corpus_hash_partitions_single_long_line(force_spilling, tmp_path):
    words = [f"w{n}" for n in range(30_000)]
    (tmp_path / "line").write_text(" ".join(words * 2) + " " * 200_000, encoding="ascii")
    force_spilling()
    assert list(wordvane.read_corpus(tmp_path / "line")) == [words * 2]


def test_read_corpus_reports_full_scratch_disk(force_spilling, tmp_path):
    resource = pytest.importorskip("resource")
    lines = make_topic_lines()
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    force_spilling()
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, hard_limit))
    try:
        with pytest.raises(ResourceError, match=rf"{re.escape(str(tmp_path))}.*scratch="):
            wordvane.read_corpus(lines, scratch=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))
    assert os.listdir(tmp_path) == []


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_train_peak_memory_is_within_quoted_requirement(tmp_path):
    rng = np.random.default_rng(0)
    words = np.array([f"w{n}" for n in range(40_000)], object)
    with (tmp_path / "text").open("w", encoding="ascii") as file:
        for line, ids in enumerate(rng.integers(0, len(words), (20_000, 100))):
            print(*words[ids], *(f"junk{line}x{n}" for n in range(100)), file=file)
    script = (
        "import sys, wordvane\n"
        "wordvane.train('text', 'glove', dimensions=300, epochs=1, memory=sys.argv[1])\n"
        "print(open('/proc/self/status').read())"
    )

    def run_training(memory):
        return subprocess.run(
            [sys.executable, "-c", script, memory], cwd=tmp_path, capture_output=True, text=True
        )

    error_output = run_training("420MB").stderr
    [required_mb] = re.findall(r"40,000 words.*300.*needs at least (\d+)MB.*memory=", error_output)
    process = run_training(f"{required_mb}MB")
    assert process.returncode == 0, process.stderr
    peak_bytes = int(re.findall(r"VmHWM:\s*(\d+)", process.stdout)[0]) * 1024
    assert peak_bytes < int(required_mb) * 1e6 < 750e6


def make_stats_block(id_count, separator_count, *, ends_mid_sentence):
    stats = TokenBlockStats(
        id_count=id_count,
        separator_count=separator_count,
        starts_with_separator=False,
        ends_mid_sentence=ends_mid_sentence,
    )
    return Block(metadata=stats)


def test_corpus_sizes_exceed_32_bits():
    blocks = [make_stats_block(2**31 - 1, 2**30, ends_mid_sentence=False) for _ in range(5)]
    vocabulary = wordvane.Vocabulary(["a", "b"], [2**32 + 5, 2**30 - 10])
    corpus = Corpus(vocabulary, None, [CorpusPartition(block, None) for block in blocks], {}, {})
    assert (corpus.tokens, len(corpus)) == (5 * (2**30 - 1), 5 * 2**30)


def test_split_into_segments_keeps_positions_within_int32():
    blocks = [make_stats_block(2**24, 0, ends_mid_sentence=True)] * 600
    block_counts = [len(segment) for segment in counting.split_into_segments(blocks, 2**40)]
    assert sum(block_counts) == 600
    assert max(block_counts) * 2**24 < 2**31


@pytest.mark.skipif(os.name != "posix", reason="needs sparse files")
def test_array_file_reads_beyond_32_bit_offsets(tmp_path):
    path = tmp_path / "sparse"
    with path.open("wb") as file:
        file.seek(2**33)
        file.write(np.arange(2**18).tobytes())
    region = FileRegion(start=2**33, dtype=np.int64, length=2**18)
    assert ArrayFile(path.open("rb")).read(region)[-1] == 2**18 - 1
