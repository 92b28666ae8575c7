"""Jobs that evaluate, project and compare models, and that embed texts."""

import wordvane
from benchmarks.survey import baselines
from benchmarks.survey.jobs.job import MODEL_FILE, OTHER_MODEL_FILE, Job, add_save_step
from benchmarks.survey.samples import Sample


def _query_explorer(sample: Sample) -> None:
    from urllib.parse import quote
    from urllib.request import urlopen

    with wordvane.explore(sample.vectors, port=0, browser=False, block=False) as explorer:
        urlopen(f"{explorer.url}api/neighbors?q=%22{quote(sample.word_a)}%22").read()


JOBS = [
    Job(
        name="evaluate, analogies",
        function=lambda sample: wordvane.evaluate(sample.vectors, sample.get_path("questions.txt")),
        peer="gensim",
        baseline=baselines.evaluate_analogies,
        command=f"evaluate {MODEL_FILE} questions.txt",
    ),
    Job(
        name="evaluate, pairs",
        function=lambda sample: wordvane.evaluate(sample.vectors, sample.get_path("pairs.tsv")),
        peer="gensim",
        baseline=baselines.evaluate_word_pairs,
        command=f"evaluate {MODEL_FILE} pairs.tsv",
    ),
    Job(
        name="evaluate_all",
        function=lambda sample: wordvane.evaluate_all(
            sample.vectors, [sample.get_path("questions.txt"), sample.get_path("pairs.tsv")]
        ),
        peer="gensim",
        baseline=lambda sample: (
            baselines.evaluate_analogies(sample),
            baselines.evaluate_word_pairs(sample),
        ),
    ),
    Job(
        name="pca",
        function=lambda sample: wordvane.pca(sample.keyed_vectors.vectors),
        peer="scikit-learn",
        baseline=lambda sample: baselines.project_pca(sample.keyed_vectors.vectors),
    ),
    Job(
        name="project",
        function=lambda sample: wordvane.project(sample.vectors, sample.subset_words),
        peer="scikit-learn",
        baseline=lambda sample: baselines.project_pca(sample.keyed_vectors[sample.subset_words]),
        command=f"project {MODEL_FILE} --words subset.txt -o out.csv",
    ),
    Job(
        name="project, tsne",
        function=lambda sample: wordvane.project(
            sample.vectors, sample.manifold_words, method="tsne"
        ),
        peer="scikit-learn",
        baseline=baselines.project_tsne,
    ),
    Job(
        name="project, umap",
        function=lambda sample: wordvane.project(
            sample.vectors, sample.manifold_words, method="umap"
        ),
        peer="umap-learn",
        baseline=baselines.project_umap,
    ),
    Job(
        name="Projection.transform",
        function=lambda sample: sample.projection.transform(sample.keyed_vectors.vectors),
        peer="scikit-learn",
        baseline=lambda sample: sample.fitted_pca.transform(sample.keyed_vectors.vectors),
    ),
    Job(
        name="Projection.place",
        function=lambda sample: sample.projection.place(sample.vectors, sample.subset_words),
        peer="scikit-learn",
        baseline=lambda sample: sample.fitted_pca.transform(
            sample.keyed_vectors[sample.subset_words]
        ),
    ),
    Job(
        name="Projection.subset",
        function=lambda sample: sample.projection.subset(sample.plot_words[::2]),
        peer="(copy)",
        baseline=lambda sample: sample.projection.coordinates[::2].copy(),
    ),
    Job(
        name="map_words, tsne",
        function=lambda sample: wordvane.map_words(sample.vectors, method="tsne", landmarks=300),
        peer="(product)",
        baseline=lambda sample: sample.keyed_vectors.vectors @ sample.keyed_vectors.vectors[:300].T,
    ),
    Job(
        name="align",
        function=lambda sample: wordvane.align(sample.vectors, sample.other_vectors),
        peer="SciPy",
        baseline=baselines.align_models,
    ),
    Job(
        name="align, and save",
        peer="SciPy",
        baseline=add_save_step(baselines.align_models),
        command=f"align {MODEL_FILE} {OTHER_MODEL_FILE} -o out.safetensors",
    ),
    Job(
        name="compare",
        function=lambda sample: wordvane.compare(sample.vectors, sample.other_vectors, min_count=0),
        peer="SciPy and faiss",
        baseline=baselines.compare_models,
        command=f"compare {MODEL_FILE} {OTHER_MODEL_FILE} --min-count 0",
    ),
    Job(
        name="clusters",
        function=lambda sample: wordvane.clusters(sample.vectors, sample.subset_words, groups=20),
        peer="scikit-learn",
        baseline=baselines.cluster_words,
        command=f"clusters {MODEL_FILE} --words subset.txt --groups 20",
    ),
    Job(
        name="weat",
        function=lambda sample: wordvane.weat(sample.vectors, *sample.groups),
        peer="SciPy",
        baseline=baselines.run_weat,
        command=f"weat {MODEL_FILE} {{groups}}",
    ),
    Job(
        name="rank_words",
        function=lambda sample: wordvane.rank_words(
            sample.vectors, (sample.word_a, sample.word_b), topn=10
        ),
        peer="gensim",
        baseline=lambda sample: [
            sample.keyed_vectors.most_similar([a], [b])
            for a, b in ((sample.word_a, sample.word_b), (sample.word_b, sample.word_a))
        ],
        command=f"rank-words {MODEL_FILE} {{word_a}}:{{word_b}}",
    ),
    Job(
        name="remove_direction",
        function=lambda sample: wordvane.remove_direction(
            sample.vectors, [(sample.word_a, sample.word_b)]
        ),
        peer="(product)",
        baseline=baselines.remove_direction,
    ),
    Job(
        name="remove_direction, and save",
        peer="gensim",
        baseline=add_save_step(baselines.remove_direction),
        command=f"remove-direction {MODEL_FILE} {{word_a}}:{{word_b}} -o out.safetensors",
    ),
    Job(
        name="text_vectors, one text",
        function=lambda sample: wordvane.text_vectors(sample.other_vectors, sample.sentences[1]),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.get_mean_vector(
            baselines.tokenize(sample.sentences[1])
        ),
    ),
    Job(
        name="text_vectors, ten texts",
        function=lambda sample: wordvane.text_vectors(sample.other_vectors, sample.lines[:10]),
        peer="gensim",
        baseline=lambda sample: baselines.compute_mean_vectors(sample, sample.lines[:10]),
    ),
    Job(
        name="text_vectors",
        function=lambda sample: wordvane.text_vectors(sample.other_vectors, sample.lines),
        peer="gensim",
        baseline=lambda sample: baselines.compute_mean_vectors(sample, sample.lines),
    ),
    Job(
        name="text_vectors, and save",
        peer="gensim",
        baseline=add_save_step(lambda sample: baselines.compute_mean_vectors(sample, sample.lines)),
        command=f"text-vectors {MODEL_FILE} text.txt -o out.npy",
    ),
    Job(
        name="TextVectorizer, sif",
        function=lambda sample: wordvane.TextVectorizer(
            sample.other_vectors, method="sif"
        ).fit_transform(sample.lines[::10]),
        peer="gensim",
        baseline=lambda sample: baselines.compute_mean_vectors(sample, sample.lines[::10]),
    ),
    Job(
        name="wmd",
        function=lambda sample: wordvane.wmd(sample.other_vectors, *sample.sentences),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.wmdistance(
            *map(baselines.tokenize, sample.sentences)
        ),
        command=f"wmd {MODEL_FILE} {{sentences}}",
    ),
    Job(
        name="wmd_matrix",
        function=lambda sample: wordvane.wmd_matrix(sample.other_vectors, sample.lines[:30]),
        peer="gensim",
        baseline=lambda sample: baselines.compute_wmd_matrix(sample, sample.lines[:30]),
    ),
    Job(
        name="explore, ask and stop",
        function=_query_explorer,
        peer="(one pass)",
        baseline=baselines.scan_matrix,
    ),
]
