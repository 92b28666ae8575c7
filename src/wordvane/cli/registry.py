"""The commands, grouped under the headings of `wordvane --help`."""

from wordvane.cli.commands import (
    bias,
    classification,
    concordance,
    contrast,
    corpus_analysis,
    duplicates,
    evaluation,
    explorer,
    files,
    measures,
    model_analysis,
    plotting,
    queries,
    text_embedding,
    training,
)
from wordvane.cli.parameters import Command


def _index_by_name(*commands: Command) -> dict[str, Command]:
    return {command.__name__.replace("_", "-"): command for command in commands}


COMMAND_GROUPS = {
    "Start here": _index_by_name(
        training.train,
        queries.neighbors,
        explorer.explore,
        evaluation.evaluate,
        plotting.plot,
        training.demo,
    ),
    "Corpus analysis": _index_by_name(
        concordance.concordance,
        contrast.contrast,
        corpus_analysis.trend,
        corpus_analysis.senses,
        contrast.bootstrap,
        duplicates.find_duplicates,
        measures.compute_keyness,
        measures.compute_frequencies,
        measures.score_documents,
    ),
    "Queries": _index_by_name(
        queries.similarity, queries.analogy, queries.calculate, queries.doesnt_match
    ),
    "Model analysis": _index_by_name(
        model_analysis.project,
        model_analysis.clusters,
        model_analysis.compare,
        model_analysis.align,
        bias.weat,
        bias.rank_words,
        bias.evaluate_axis,
        bias.remove_direction,
    ),
    "Text embeddings and co-occurrence": _index_by_name(
        text_embedding.text_vectors,
        text_embedding.document_vectors,
        text_embedding.wmd,
        training.encode,
        training.count,
        queries.collocates,
        queries.table,
    ),
    "Text classification": _index_by_name(classification.train_classifier, classification.classify),
    "Plots": _index_by_name(
        plotting.plot_neighbors,
        plotting.plot_analogies,
        plotting.plot_heatmap,
        plotting.plot_variance,
        plotting.plot_sections,
        plotting.plot_drift,
        plotting.plot_contrast,
        plotting.plot_trend,
        plotting.plot_senses,
        measures.plot_keyness,
        measures.plot_frequencies,
        measures.plot_scores,
        bias.plot_axis,
    ),
    "Files": _index_by_name(files.info, files.convert, files.merge, files.models),
}
COMMANDS = {name: command for group in COMMAND_GROUPS.values() for name, command in group.items()}
