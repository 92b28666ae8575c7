"""Jobs that draw figures."""

import wordvane
from benchmarks.survey import plot_baselines
from benchmarks.survey.jobs.job import MODEL_FILE, OTHER_MODEL_FILE, Job
from benchmarks.survey.samples import Sample


def _plot_sections(sample: Sample) -> None:
    report = wordvane.evaluate(sample.vectors, sample.get_path("questions.txt"))
    wordvane.plot_sections(report, sample.get_path("out.png"))


JOBS = [
    Job(
        name="plot",
        function=lambda sample: wordvane.plot(
            wordvane.project(sample.vectors, sample.plot_words), sample.get_path("out.png")
        ),
        peer="adjustText",
        baseline=lambda sample: plot_baselines.plot_scatter(sample, sample.plot_words),
        command=f"plot {MODEL_FILE} {{plot_words}} -o out.png",
    ),
    Job(
        name="plot, HTML",
        function=lambda sample: wordvane.plot(
            wordvane.project(sample.vectors, sample.plot_words), sample.get_path("out.html")
        ),
        peer="Plotly",
        baseline=plot_baselines.plot_html,
        command=f"plot {MODEL_FILE} {{plot_words}} -o out.html",
    ),
    Job(
        name="plot_neighbors",
        function=lambda sample: wordvane.plot_neighbors(
            sample.vectors, sample.word_a, sample.get_path("out.png")
        ),
        peer="adjustText",
        baseline=plot_baselines.plot_neighbors,
        command=f"plot-neighbors {MODEL_FILE} {{word_a}} -o out.png",
    ),
    Job(
        name="plot_analogies",
        function=lambda sample: wordvane.plot_analogies(
            sample.vectors, sample.pairs, sample.get_path("out.png")
        ),
        peer="adjustText",
        baseline=lambda sample: plot_baselines.plot_scatter(
            sample, sample.words[:8], has_arrows=True
        ),
        command=f"plot-analogies {MODEL_FILE} {{pairs}} -o out.png",
    ),
    Job(
        name="plot_drift",
        function=lambda sample: wordvane.plot_drift(
            {"a": sample.vectors, "b": sample.other_vectors},
            sample.word_a,
            sample.get_path("out.png"),
        ),
        peer="SciPy and adjustText",
        baseline=plot_baselines.plot_drift,
        command=f"plot-drift {MODEL_FILE} {OTHER_MODEL_FILE} {{word_a}} -o out.png",
    ),
    Job(
        name="plot_heatmap",
        function=lambda sample: wordvane.plot_heatmap(
            sample.vectors, sample.words[:15], sample.get_path("out.png")
        ),
        peer="seaborn",
        baseline=plot_baselines.plot_heatmap,
        command=f"plot-heatmap {MODEL_FILE} {{heatmap_words}} -o out.png",
    ),
    Job(
        name="plot_variance",
        function=lambda sample: wordvane.plot_variance(sample.vectors, sample.get_path("out.png")),
        peer="scikit-learn",
        baseline=plot_baselines.plot_variance,
        command=f"plot-variance {MODEL_FILE} -o out.png",
    ),
    Job(
        name="plot_sections",
        function=_plot_sections,
        peer="gensim and seaborn",
        baseline=plot_baselines.plot_sections,
        command=f"plot-sections {MODEL_FILE} --questions questions.txt -o out.png",
    ),
    Job(
        name="save_figure",
        function=lambda sample: plot_baselines.plot_minimal(sample, wordvane.save_figure),
        peer="(matplotlib alone)",
        baseline=plot_baselines.plot_minimal,
    ),
    Job(
        name="demo",
        peer="gensim and adjustText",
        baseline=plot_baselines.run_demo,
        command="demo -o out.png",
    ),
]
