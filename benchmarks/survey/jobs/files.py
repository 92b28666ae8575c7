"""Jobs that load, save and convert models."""

import wordvane
from benchmarks.survey import baselines
from benchmarks.survey.jobs.job import Job

JOBS = [
    Job(
        name="load",
        function=lambda sample: wordvane.load(sample.get_path("model.bin")),
        peer="gensim",
        baseline=baselines.load_word2vec_binary,
    ),
    Job(
        name="load, .kv, and one search",
        function=lambda sample: wordvane.load(sample.get_path("model.kv")).most_similar(
            sample.word_a
        ),
        peer="gensim",
        baseline=lambda sample: sample.load_keyed_vectors("model.kv").most_similar(sample.word_a),
    ),
    Job(
        name="save",
        function=lambda sample: wordvane.save(sample.vectors, sample.get_path("out.bin")),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.save_word2vec_format(
            sample.get_path("out.bin"), binary=True
        ),
    ),
    Job(
        name="convert",
        function=lambda sample: wordvane.convert(
            sample.get_path("model.bin"), sample.get_path("out.txt")
        ),
        peer="gensim",
        baseline=lambda sample: baselines.load_word2vec_binary(sample).save_word2vec_format(
            sample.get_path("out.txt")
        ),
        command="convert model.bin out.txt",
    ),
    Job(
        name="shrink",
        function=lambda sample: wordvane.shrink(sample.vectors, dimensions=20),
        peer="scikit-learn",
        baseline=lambda sample: baselines.project_pca(sample.keyed_vectors.vectors, 20),
    ),
    Job(
        name="neighbors_kept",
        function=lambda sample: wordvane.neighbors_kept(sample.vectors, sample.other_vectors),
        peer="faiss",
        baseline=lambda sample: baselines.count_shared_neighbors(
            sample, sample.keyed_vectors.index_to_key[:500]
        ),
    ),
    Job(
        name="info",
        function=lambda sample: wordvane.info(sample.get_path("model.bin")),
        peer="gensim",
        baseline=baselines.compute_norm_quantiles,
        command="info model.bin",
    ),
    Job(
        name="models",
        function=lambda sample: wordvane.models(),
        peer="(look for files)",
        baseline=lambda sample: [(sample.directory / word).is_file() for word in sample.words[:15]],
        command="models",
    ),
    Job(
        name="embedding_matrix",
        function=lambda sample: wordvane.embedding_matrix(sample.vectors, sample.subset_words),
        peer="gensim",
        baseline=baselines.build_embedding_matrix,
    ),
    Job(
        name="to_pandas",
        function=lambda sample: wordvane.to_pandas(sample.vectors),
        peer="pandas",
        baseline=baselines.build_data_frame,
    ),
    Job(
        name="from_pandas",
        function=lambda sample: wordvane.from_pandas(sample.frame),
        peer="gensim",
        baseline=lambda sample: baselines.build_keyed_vectors(
            sample.frame.index.tolist(), sample.frame.to_numpy()
        ),
    ),
]
