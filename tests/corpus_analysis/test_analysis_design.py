from collections import Counter

import numpy as np
import pandas as pd
import pytest

import wordvane
from benchmarks.findings import corpora
from wordvane.corpus_analysis.analysis_design import design_analysis


@pytest.fixture(scope="module")
def paragraphs():
    """Rows of 48 speeches by 12 speakers, who each have a topic. `batch` has no effect."""
    rng, rows = np.random.default_rng(0), np.arange(240)
    speakers = rows // 20
    texts = [
        " ".join(corpora.TOPIC_WORDS[topics, rng.integers(40, size=30)])
        for topics in np.where(
            rng.random((240, 30)) < 0.4, speakers[:, None], rng.integers(12, size=(240, 30))
        )
    ]
    party = speakers % 2
    return pd.DataFrame(
        {
            "text": texts,
            "speech": rows // 5,
            "speaker": speakers,
            "party": party,
            "party_name": np.array(["D", "R"])[party],
            "batch": rng.integers(4, size=240) * 2 + party,
            "speech_label": rng.permutation(48)[rows // 5] % 2,
            "row_label": rng.integers(2, size=240),
        }
    )


@pytest.mark.parametrize(
    ("by", "cluster", "expected", "count"),
    [
        ("party", None, "speaker", 12),
        ("speech_label", None, "speech", 48),
        ("row_label", None, None, 240),
        (None, None, "speaker", 12),
        ("party", False, None, 240),
        ("party", "batch", "batch", 8),
    ],
)
def test_design_analysis_finds_sampling_unit(paragraphs, by, cluster, expected, count):
    design = design_analysis(corpora.read_text_column(paragraphs), by, cluster=cluster)
    assert (design.cluster, design.cluster_ids.max() + 1) == (expected, count)
    assert design.summary.startswith(f"{count} ")


def test_design_analysis_finds_unit_nested_in_group(paragraphs):
    design = design_analysis(corpora.read_text_column(paragraphs), "speech_label", group="party")
    assert design.cluster == "speaker"


def test_design_analysis_tolerates_speaker_in_two_groups(paragraphs):
    frame = paragraphs.assign(party=paragraphs.party.where(paragraphs.index >= 10, 1))
    assert design_analysis(corpora.read_text_column(frame), "party").cluster == "speaker"


def test_design_analysis_connects_overlapping_clusters():
    authors = [["a"], ["a", "b"], ["b"], ["c"], ["d", "c"], ["e"]]
    corpus = corpora.read_text_column(pd.DataFrame({"text": "a b", "authors": authors}))
    design = design_analysis(corpus, None, cluster="authors")
    assert design.cluster_ids.tolist() == [0, 0, 0, 1, 1, 2]


def test_check_cluster_counts_names_detected_field(paragraphs):
    design = design_analysis(corpora.read_text_column(paragraphs[:120]), "party")
    with pytest.raises(wordvane.SettingError, match=r"'speaker'.* has 3.*cluster=False"):
        design.check_cluster_counts()


def test_design_analysis_rejects_cluster_true(corpus):
    with pytest.raises(wordvane.SettingError, match=r"cluster .* True"):
        design_analysis(corpus, "party", cluster=True)


@pytest.mark.parametrize(
    ("values", "outliers"),
    [
        ([*range(1945, 2005), 9999, 9999], [9999, 9999]),
        ([*range(18, 80), -99, 999], [-99, 999]),
        ([2020] * 90 + [*range(2005, 2020), 9999], [9999]),
        ([*range(1945, 2005)], []),
        ([*range(1900, 1920), *range(1990, 2010)], []),
        ([1, 2, 3] * 20 + [9], []),
    ],
)
def test_design_analysis_excludes_far_outliers(values, outliers, recwarn):
    frame = pd.DataFrame({"text": "a b", "value": values})
    design = design_analysis(corpora.read_text_column(frame), "value", fits_line=True)
    assert frame.value[~design.groups.included_mask].tolist() == outliers
    messages = " ".join(str(warning.message) for warning in recwarn)
    assert all(str(outlier) in messages for outlier in outliers)


def test_iter_weighted_batches_matches_brute_force():
    rng = np.random.default_rng(0)
    lines = [tuple(f"w{word}" for word in rng.integers(9, size=size)) for size in range(1, 15)]
    documents = [
        [lines[index] + (f"w{rng.integers(2)}",) for index in rng.integers(14, size=size)]
        for size in rng.integers(1, 4, size=60)
    ]
    keys = []
    for document_id, document in enumerate(documents):
        is_short = sum(map(len, document)) < 10
        for line in document:
            for index in range(len(line)):
                start = max(0, min(index - 4, len(line) - 8))
                passage = index - start, line[start : start + 8]
                keys.append((document_id, len(keys)) if is_short else passage)
    copy_counts = Counter(keys)
    texts = ["\n".join(map(" ".join, document)) for document in documents]
    design = design_analysis(corpora.read_text_column(pd.DataFrame({"text": texts})), None)
    [(batch, weights, cluster_ids)] = design.iter_weighted_batches()
    positions = np.flatnonzero(batch.ids >= 0)
    assert weights[positions] == pytest.approx([1 / copy_counts[key] for key in keys])
    assert len(set(zip(keys, cluster_ids[positions], strict=True))) == len(copy_counts)
    by_position = design.weigh_positions(positions, batch.get_token_document_ids()[positions])
    np.testing.assert_array_equal(by_position, (weights[positions], cluster_ids[positions]))
