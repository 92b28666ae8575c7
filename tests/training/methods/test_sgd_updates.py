"""Each method's compiled update, compared with a NumPy reference implementation."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

import wordvane
from wordvane.execution.executor import Executor
from wordvane.training.job import TrainingJob
from wordvane.training.methods import cbow, fasttext, glove, skipgram
from wordvane.training.sgd.block_scheduler import sort_into_blocks
from wordvane.training.sgd.microkernel import GROUP_SIZE
from wordvane.training.sgd.sampling import (
    derive_subkey,
    fill_windows,
    generate_random_bits,
    reduce_to_range,
)
from wordvane.utils.jit import kernel
from wordvane.vectors.subwords import compute_ngram_hashes

LEARNING_RATE = np.float32(0.1)
CHUNK_KEY = 7


def create_random_model(method, model_type, source, dimensions, **options):
    config = method.config_type.from_options({"dimensions": dimensions, "sample": 0} | options, 100)
    job = TrainingJob(method_name=method.name, source=source, config=config, executor=Executor(1))
    model = model_type(job)
    rng = np.random.default_rng(0)
    for table in model.inputs, model.outputs:
        weights = rng.normal(size=(len(table), dimensions)) * 2 / dimensions**0.25
        model.strip_padding(table)[:] = weights
    return model


def apply_reference_update(inputs, outputs, rows, targets, negatives):
    """Train one minibatch in place, and return its loss."""
    positive_scores = (inputs[rows] * outputs[targets]).sum(axis=1)
    negative_scores, mask = inputs[rows] @ outputs[negatives].T, targets[:, None] != negatives
    positive_errors = LEARNING_RATE * expit(-positive_scores)
    negative_errors = -LEARNING_RATE * expit(negative_scores) * mask
    updates = np.zeros((len(rows), inputs.shape[1]))
    # The errors are fixed. The order in which they are applied matters only if a row repeats.
    for start in range(0, len(negatives), GROUP_SIZE):
        group = slice(start, start + GROUP_SIZE)
        updates += negative_errors[:, group] @ outputs[negatives[group]]
        hidden = inputs[rows]
        if group.stop >= len(negatives):
            for slot, (row, target) in enumerate(zip(rows, targets, strict=True)):
                hidden[slot] = inputs[row]
                inputs[row] += updates[slot] + positive_errors[slot] * outputs[target]
                outputs[target] += positive_errors[slot] * hidden[slot]
        np.add.at(outputs, negatives[group], negative_errors[:, group].T @ hidden)
    return np.logaddexp(0, -positive_scores).sum() + (mask * np.logaddexp(0, negative_scores)).sum()


@kernel
def sample_noise_slot(subkey_index, counter, slot_count):
    bits = generate_random_bits(derive_subkey(CHUNK_KEY, subkey_index), counter)
    return reduce_to_range(bits, slot_count)


@kernel
def sample_segment_windows(token_ids, sampler, key, windows):
    return fill_windows(token_ids, sampler, derive_subkey(key, 0), windows)


def get_expected_negatives(model, subkey_index):
    [noise_rows], counters = model.noise_table, range(model.config.negative)
    return noise_rows[[sample_noise_slot(subkey_index, n, len(noise_rows)) for n in counters]]


def train_chunk(model, examples):
    return model.train_chunk(examples, model.learning_rate_scales, LEARNING_RATE, CHUNK_KEY)


@pytest.fixture(scope="module")
def corpus():
    return wordvane.read_corpus([[f"w{index}" for index in range(200)]])


@pytest.mark.parametrize(
    ("dimensions", "negative"), [(2, 5), (100, 5), (224, 1), (300, 10), (41, 23)]
)
def test_skipgram_update_matches_numpy(corpus, dimensions, negative):
    model = create_random_model(
        skipgram.METHOD, skipgram.SkipGramModel, corpus, dimensions, negative=negative
    )
    pairs = np.array([[0, 1], [0, 2], [3, 1], [4, 4], [9, 0], [7, 8], [11, 12], [13, 5], [6, 14]])
    inputs, outputs, loss = model.inputs.astype(float), model.outputs.astype(float), 0
    for input_column, (rows, targets) in enumerate([pairs.T, pairs.T[::-1]]):
        negatives = get_expected_negatives(model, input_column)
        loss += apply_reference_update(inputs, outputs, rows, targets, negatives)
    result = train_chunk(model, sort_into_blocks(pairs.astype(np.int32), model.layout))
    assert result == (pytest.approx(loss, rel=1e-4), 18)
    np.testing.assert_allclose(model.inputs, inputs, atol=2e-5)
    np.testing.assert_allclose(model.outputs, outputs, atol=2e-5)


@pytest.mark.parametrize("window", [1, 3, 1000])
def test_cbow_update_matches_numpy(corpus, window):
    model = create_random_model(cbow.METHOD, cbow.CbowModel, corpus, 100, window=window)
    token_ids = np.array([0, 1, 2, 1, 5, -1, 7, -1, 8, 9, 3, 4, 6, 10, 11, 12, 13, 14], np.int32)
    windows = np.empty((len(token_ids), 3), np.int32)
    token_count = sample_segment_windows(token_ids, model.window_sampler, 5, windows)
    rows, first_indices, last_indices = windows[:token_count].T
    centers = [token for token in range(16) if token != 5]  # token 5 has no context
    contexts = [
        np.delete(
            rows[first_indices[token] : last_indices[token] + 1], token - first_indices[token]
        )
        for token in centers
    ]
    inputs, outputs = model.inputs.astype(float), model.outputs.astype(float)
    hidden = np.array([inputs[context].mean(axis=0) for context in contexts])
    negatives = get_expected_negatives(model, 0)
    trained = hidden.copy()
    loss = apply_reference_update(trained, outputs, np.arange(15), rows[centers], negatives)
    for context, update in zip(contexts, trained - hidden, strict=True):
        np.add.at(inputs, context, update)
    result = train_chunk(model, model.build_examples(token_ids, 5))
    assert result == (pytest.approx(loss, rel=1e-4), 15)
    np.testing.assert_allclose(model.inputs, inputs, atol=2e-5)
    np.testing.assert_allclose(model.outputs, outputs, atol=2e-5)


def test_fasttext_update_matches_numpy(corpus):
    model = create_random_model(
        fasttext.METHOD, fasttext.FastTextModel, corpus, 100, max_ngram=4, buckets=10**9
    )
    model.initialize_weights()
    index = model.ngram_index
    hashes, offsets = compute_ngram_hashes(corpus.words, 3, 4)
    ngram_rows = index.bucket_rows[np.searchsorted(index.used_buckets, hashes % 10**9)]

    def get_subword_rows(word_id):
        rows = index.rows[index.offsets[word_id] : index.offsets[word_id + 1]]
        [word_row] = [row for row in rows if np.sum(index.rows == row) == 1]
        return [word_row, *ngram_rows[offsets[word_id] : offsets[word_id + 1]]]

    subword_rows = [get_subword_rows(20), get_subword_rows(21)]
    table, outputs = model.subword_table.astype(float), model.outputs.astype(float)
    hidden = np.array([table[rows].mean(axis=0) for rows in subword_rows])
    trained = hidden.copy()
    for row, target in enumerate([21, 20]):
        negatives = get_expected_negatives(model, row)
        apply_reference_update(trained, outputs, [row], np.array([target]), negatives)
        table[np.unique(subword_rows[row])] += trained[row] - hidden[row]
    train_chunk(model, model.build_examples(np.array([20, 21], np.int32), 0))
    np.testing.assert_allclose(model.subword_table, table, atol=2e-5)


def test_glove_update_matches_numpy():
    counts = wordvane.count([["a", "b"]] * 3 + [["c", "c"]] * 20)
    model = create_random_model(glove.METHOD, glove.GloveModel, counts, 100)
    inputs, outputs, loss = model.inputs.astype(float), model.outputs.astype(float), 0
    for (i, j), count in counts.matrix.todok().items():
        weight, error = min(1, count / 10) ** 0.75, inputs[i] @ outputs[j] - np.log(count)
        loss += weight * error**2 / 2
        step = model.config.learning_rate * weight * error
        inputs[i], outputs[j] = inputs[i] - step * outputs[j], outputs[j] - step * inputs[i]
    assert sum(result.loss for result in model.run_epoch(0, 0)) == pytest.approx(loss, rel=1e-4)
    np.testing.assert_allclose(model.inputs, inputs, atol=1e-4)
    np.testing.assert_allclose(model.outputs, outputs, atol=1e-4)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="requires x86")
def test_kernels_run_without_avx512(tmp_path):
    environment = os.environ | {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx2,+fma",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "matches_numpy and not 2"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "7 passed" in result.stdout, result.stdout
