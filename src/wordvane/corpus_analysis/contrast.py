"""Test which words are used differently by groups of documents."""

from collections.abc import Sequence
from typing import Literal, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.grouping import Bins
from wordvane.corpus.terms import Term, Terms, resolve_terms
from wordvane.corpus_analysis.alc_transform import fit_transform, load_transform
from wordvane.corpus_analysis.analysis_design import AnalysisDesign, design_analysis
from wordvane.corpus_analysis.context_embeddings import (
    AlaCarteEmbedder,
    ContextEmbedder,
    prepare_inputs,
)
from wordvane.corpus_analysis.contrast_result import Contrast, Difference
from wordvane.corpus_analysis.design_matrix import build_design_matrix
from wordvane.corpus_analysis.effect_estimation import ContrastEstimator, WordEffects
from wordvane.corpus_analysis.hypothesis_tests import compute_effects_and_p_values, compute_q_values
from wordvane.corpus_analysis.sampling_units import Cluster
from wordvane.corpus_analysis.word_regression import WordRegression
from wordvane.exceptions import Option, SettingError
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import log_info, warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_choice, check_integer
from wordvane.vectors.vectors import Vectors

ContrastMethod = Literal["weighted", "alc"]

# A word is significant if its q-value is below this false discovery rate.
FDR_THRESHOLD = 0.05
_MIN_OCCURRENCES = 20
_MIN_DOCUMENTS_LIMIT = 3
# The shared shift is fitted to about this many words, evenly spaced over the top frequency ranks.
_REFERENCE_WORD_COUNT = 300
_MAX_REFERENCE_RANK = 3000


def contrast(
    corpus: CorpusSource,
    by: str,
    words: Terms | None = None,
    controls: Sequence[str] = (),
    cluster: Cluster = None,
    vectors: Vectors | PathLike | None = None,
    *,
    bins: Bins = None,
    min_documents: int = 5,
    window: int = 5,
    method: ContrastMethod = "weighted",
    transform: ArrayLike | PathLike | None = None,
    seed: int = 0,
    **options: Unpack[ReadCorpusOptions],
) -> Contrast:
    """Test which words are used differently depending on a metadata field of the documents.

    Each occurrence of a word is embedded from its context, and the embeddings are regressed on
    the field, with cluster-robust standard errors.

    Args:
        corpus: A `Corpus`, or a source for `read_corpus`.
        by: The field to contrast. A date or a number is fitted as a line, unless it has at most 12
            integer codes, which are groups. A document is in each group of a multi-valued field.
        words: The words, phrases or patterns to test, or a dict of named lists that are each
            pooled. The default is all words with at least 20 occurrences.
        controls: The fields of covariates to control for.
        cluster: A field whose values are the independent sampling units. By default, a field that
            is nested in `by` and whose documents resemble each other, if there is one. With False,
            each document is a unit, or for `method="alc"` each occurrence, as in conText.
        vectors: Word embeddings, or their path. By default, they are trained on the whole corpus.
        bins: A bin width, a period such as "month", or bin edges, to turn `by` into groups.
            A width of 0 fits a line even to integer codes.
        min_documents: The minimum number of sampling units with a word, in each of two groups.
        window: The number of context words on each side of an occurrence.
        method: "weighted", or "alc" for conText's à la carte embedding regression.
        transform: The à la carte matrix for `method="alc"`, of shape (dimensions, dimensions), or
            its .npy or text file. By default, it is fitted to the corpus.
        seed: The random seed for training `vectors`.
        **options: Options of `read_corpus`.

    Returns:
        The effect size, confidence interval, p-value and q-value of each testable word.

    Raises:
        SettingError: If an argument is invalid, `by` is collinear with `controls`, `vectors` are
            distilled, or no word occurs in `min_documents` sampling units of two groups.
        UnknownWordError: If none of `words` is in the corpus's vocabulary.
        FileError: If an input file cannot be read.
        ResourceError: If the memory limit is too low.
    """
    check_choice("method", method, get_args(ContrastMethod))
    check_integer("min_documents", min_documents, _MIN_DOCUMENTS_LIMIT)
    is_alc = method == "alc"
    if transform is not None and not is_alc:
        raise SettingError(Option("transform"), " requires ", Option("method", "alc"))
    corpus = read_corpus(corpus, **options)
    controls = [controls] if isinstance(controls, str) else list(controls or ())
    design = design_analysis(
        corpus, by, bins=bins, cluster=cluster, controls=controls, fits_line=True, is_linear=is_alc
    )
    matrix = build_design_matrix(design, by, controls, is_per_unit=is_alc)
    if design.is_code and bins is None:
        _warn_about_codes(by, design)
    design.check_cluster_counts(min_documents, "min_documents")
    frequent_ids = np.argsort(-corpus.word_counts, kind="stable")
    frequent_ids = frequent_ids[corpus.word_counts[frequent_ids] >= _MIN_OCCURRENCES]
    terms = [] if words is None else resolve_terms(corpus, words, parameter="words")
    term_ids, compound_terms = _assign_term_ids(corpus, terms)
    word_ids = frequent_ids if words is None else term_ids

    inputs = prepare_inputs(corpus, vectors, seed, options)
    embedder: ContextEmbedder
    if not is_alc:
        embedder = ContextEmbedder(inputs, window)
    elif transform is None:
        embedder = AlaCarteEmbedder(inputs, window, fit_transform(inputs, window))
    else:
        transform = load_transform(transform, inputs.vectors.dimensions)
        embedder = AlaCarteEmbedder(inputs, window, transform)
    model = WordRegression(
        embedder=embedder,
        design=design,
        matrix=matrix,
        min_documents=min_documents,
        is_per_occurrence=is_alc and cluster is False,
    )
    estimator = ContrastEstimator(model=model, compound_terms=compound_terms)
    shift = None
    if len(frequent_ids) and not is_alc:
        reference_ids = frequent_ids[:_MAX_REFERENCE_RANK]
        step = max(1, len(reference_ids) // _REFERENCE_WORD_COUNT)
        shift = estimator.estimate_shared_shift(reference_ids[::step])
    effects = estimator.estimate_effects(word_ids, shift) if len(word_ids) else None

    option = Option("min_documents", min_documents)
    units = f" {design.unit_name} in each of 2 groups, counting a repeated passage once"
    if effects is None:
        subject = "no requested word"
        if words is None:
            subject = f"no word with {_MIN_OCCURRENCES} occurrences"
        raise SettingError(f"{subject} occurs in ", option, units)
    if untested_ids := np.setdiff1d(term_ids, effects.word_ids).tolist():
        preview = format_preview(list(map(estimator.get_name, untested_ids)), 10)
        warn(
            f"excluded {len(untested_ids):,} word(s) that cannot be tested, which requires ",
            option,
            f"{units}: {preview}",
        )
    return _build_contrast(by, estimator, effects, terms)


def _warn_about_codes(by: str, design: AnalysisDesign) -> None:
    if design.is_continuous:
        warn(
            Option("by", by),
            " is fitted as a line, although it may be codes of categories; for groups, use ",
            Option("bins", 1),
        )
    else:
        log_info(f"The values of {by!r} are compared as groups; a bin width of 0 fits a line.")


def _assign_term_ids(corpus: Corpus, terms: Sequence[Term]) -> tuple[NDArray[np.int64], list[Term]]:
    """Return each term's id as `ContrastEstimator` defines it, and the compound terms."""
    term_ids, compound_terms = [], list[Term]()
    for term in terms:
        if term.word_id is not None and corpus.words[term.word_id] == term.name:
            term_ids.append(term.word_id)
        else:
            term_ids.append(len(corpus.vocabulary) + len(compound_terms))
            compound_terms.append(term)
    return np.array(term_ids, np.int64), compound_terms


def _build_contrast(
    by: str, estimator: ContrastEstimator, effects: WordEffects, terms: Sequence[Term]
) -> Contrast:
    model, design = estimator.model, estimator.model.design
    tests = compute_effects_and_p_values(effects.stats, is_relative=not model.is_alc)
    q_values = compute_q_values(tests.p_values)
    is_significant = q_values < FDR_THRESHOLD
    # Some rare words have large effects by chance, so rank only the significant words by size.
    order = np.lexsort((tests.p_values, np.where(is_significant, -tests.lows, 0)))
    labels = design.groups.labels
    differences = [
        Difference(
            word=estimator.get_name(int(effects.word_ids[row])),
            effect=float(tests.effects[row]),
            low=float(tests.lows[row]),
            high=float(tests.highs[row]),
            p=float(tests.p_values[row]),
            q=float(q_values[row]),
            uses=dict(zip(labels, effects.occurrence_counts[row].tolist(), strict=True)),
            documents=dict(zip(labels, effects.document_counts[row].tolist(), strict=True)),
        )
        for row in order.tolist()
    ]
    finding = f"q < {FDR_THRESHOLD} for {is_significant.sum():,} of {len(q_values):,} words"
    if not is_significant.any():
        finding = f"no significant difference ({finding})"
    predictor = by
    if design.values is not None:
        predictor += ", as a line" if design.is_continuous else f", in {len(labels)} groups"
    units = "occurrences as sampling units" if model.is_per_occurrence else design.summary
    return Contrast(
        by=by,
        groups=labels,
        differences=differences,
        summary=f"Use by {predictor}: {finding}; {units}",
        significant_count=int(is_significant.sum()),
        cluster=design.cluster,
        matches={term.name: term.matches for term in terms},
        _estimator=estimator,
        _effects=effects.select(order),
    )
