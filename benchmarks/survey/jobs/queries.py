"""Jobs that query and combine models."""

import wordvane
from benchmarks.survey import baselines
from benchmarks.survey.jobs.job import MODEL_FILE, Job, add_save_step

JOBS = [
    Job(
        name="Vectors",
        function=lambda sample: wordvane.Vectors(
            sample.keyed_vectors.index_to_key, sample.keyed_vectors.vectors
        ),
        peer="gensim",
        baseline=lambda sample: baselines.build_keyed_vectors(
            sample.keyed_vectors.index_to_key, sample.keyed_vectors.vectors
        ),
    ),
    Job(
        name="Vectors, one word",
        function=lambda sample: sample.vectors[sample.word_a],
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors[sample.word_a],
    ),
    Job(
        name="Vectors.lookup",
        function=lambda sample: sample.vectors.lookup(sample.subset_words),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors[sample.subset_words],
    ),
    Job(
        name="Vectors.can_compose",
        function=lambda sample: sample.vectors.can_compose(sample.word_a),
        peer="gensim",
        baseline=lambda sample: sample.word_a in sample.keyed_vectors,
    ),
    Job(
        name="Vectors.known",
        function=lambda sample: sample.vectors.known(sample.subset_words),
        peer="gensim",
        baseline=lambda sample: list(
            filter(sample.keyed_vectors.has_index_for, sample.subset_words)
        ),
    ),
    Job(
        name="Vectors.similarity",
        function=lambda sample: sample.vectors.similarity(sample.word_a, sample.word_b),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.similarity(sample.word_a, sample.word_b),
        command=f"similarity {MODEL_FILE} {{word_a}} {{word_b}}",
    ),
    Job(
        name="Vectors.distance",
        function=lambda sample: sample.vectors.distance(sample.word_a, sample.word_b),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.distance(sample.word_a, sample.word_b),
    ),
    Job(
        name="Vectors.most_similar",
        function=lambda sample: sample.vectors.most_similar(sample.word_a),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.most_similar(sample.word_a),
        command=f"neighbors {MODEL_FILE} {{word_a}}",
    ),
    Job(
        name="Vectors.neighbors",
        function=lambda sample: sample.vectors.neighbors(sample.words),
        peer="faiss",
        baseline=baselines.find_neighbors,
    ),
    Job(
        name="Vectors.analogy",
        function=lambda sample: sample.vectors.analogy(sample.word_a, sample.word_b, sample.word_c),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.most_similar(
            [sample.word_b, sample.word_c], [sample.word_a], topn=1
        ),
        command=f"analogy {MODEL_FILE} {{word_a}} {{word_b}} {{word_c}}",
    ),
    Job(
        name="Vectors.analogy, mul",
        function=lambda sample: sample.vectors.analogy(
            sample.word_a, sample.word_b, sample.word_c, rule="mul"
        ),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.most_similar_cosmul(
            [sample.word_b, sample.word_c], [sample.word_a], topn=1
        ),
    ),
    Job(
        name="Vectors.doesnt_match",
        function=lambda sample: sample.vectors.doesnt_match(sample.groups[0]),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.doesnt_match(sample.groups[0]),
        command=f"doesnt-match {MODEL_FILE} {{first_group}}",
    ),
    Job(
        name="Vectors.subset",
        function=lambda sample: sample.vectors.subset(sample.subset_words),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.vectors_for_all(sample.subset_words),
    ),
    Job(
        name="Vectors.sample",
        function=lambda sample: sample.vectors.sample(len(sample.subset_words)),
        peer="gensim",
        baseline=baselines.sample_vectors,
    ),
    Job(
        name="Vectors.normalized",
        function=lambda sample: sample.vectors.normalized(),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.get_normed_vectors(),
    ),
    Job(
        name="Vectors.prepare_search",
        function=lambda sample: wordvane.load(sample.get_path(MODEL_FILE)).prepare_search(),
        peer="(one pass)",
        baseline=baselines.scan_matrix,
    ),
    Job(
        name="calculate",
        function=lambda sample: wordvane.calculate(
            sample.vectors, f"{sample.word_b} - {sample.word_a} + {sample.word_c}"
        ),
        peer="gensim",
        baseline=lambda sample: sample.keyed_vectors.most_similar(
            [sample.word_b, sample.word_c], [sample.word_a]
        ),
        command=f"calculate {MODEL_FILE} '{{word_b}} - {{word_a}} + {{word_c}}'",
    ),
    Job(
        name="parse_expression",
        function=lambda sample: wordvane.parse_expression(
            sample.vectors, f"{sample.word_b} - {sample.word_a} + {sample.word_c}"
        ),
        peer="(look-ups)",
        baseline=lambda sample: [
            sample.keyed_vectors.get_index(word)
            for word in (sample.word_a, sample.word_b, sample.word_c)
        ],
    ),
    Job(
        name="complete",
        function=lambda sample: wordvane.complete(sample.vectors, sample.word_a[:2]),
        peer="(one pass)",
        baseline=lambda sample: [
            word for word in sample.keyed_vectors.index_to_key if word.startswith(sample.word_a[:2])
        ],
    ),
    Job(
        name="merge",
        function=lambda sample: wordvane.merge(*sample.halves),
        peer="gensim",
        baseline=baselines.merge_halves,
    ),
    Job(
        name="merge, and save",
        peer="gensim",
        baseline=add_save_step(baselines.merge_halves),
        command="merge half0.safetensors half1.safetensors -o out.safetensors",
    ),
    Job(
        name="extend",
        function=lambda sample: wordvane.extend(
            sample.vectors, ["+"], sample.keyed_vectors.vectors[:1]
        ),
        peer="gensim",
        baseline=lambda sample: baselines.extend_keyed_vectors(
            sample.keyed_vectors, ["+"], sample.keyed_vectors.vectors[:1]
        ),
    ),
]
