"""What fine-tuning retains and what it learns.

Usage: python -m benchmarks.finetuning DATA [START...]

In the new corpus, half the occurrences of some donor words are replaced, either by an
out-of-vocabulary word or by an unrelated pretrained word, which thereby gains a sense. A
replacement counts as learned if its donor is among its ten nearest neighbors after fine-tuning.
"""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase

import numpy as np

import wordvane
from benchmarks.quality import evaluate_quality

NEW_SENSE_WORDS = [
    "banana", "violin", "umbrella", "volcano", "pepper", "tiger", "candle", "pillow", "lemon",
    "dolphin", "guitar", "carpet", "spider", "butter", "helmet", "whale", "piano", "onion",
]  # fmt: skip
FUNCTION_WORD_COUNT = 60
MIN_DONOR_COUNT = 50
METHODS_BY_LINE_COUNT = {250_000: ("cbow", "fasttext", "glove"), 36_000: ("svd", "skipgram")}

type Sentences = list[list[str]]


def iter_pretrained_models(data_directory: Path) -> Iterator[tuple[str, wordvane.Vectors]]:
    yield "web, first 30,000", wordvane.load(data_directory / "web-343k.bin", limit=30_000)
    yield "Google News", wordvane.load(data_directory / "googlenews-44k.txt")
    for line_count, methods in METHODS_BY_LINE_COUNT.items():
        with (data_directory / "english.txt").open(encoding="utf-8") as file:
            corpus = wordvane.read_corpus(itertools.islice(file, line_count))
        for method in methods:
            yield f"`{method}`, {corpus.tokens / 1e6:.0f}M", wordvane.train(corpus, method)


def read_new_corpora(data_directory: Path) -> list[Sentences]:
    speeches_path = data_directory / "state-of-the-union.csv"
    speeches = list(wordvane.read_corpus(speeches_path, column="text", min_count=1))
    news_path = data_directory / "reuters" / "training"
    news = list(wordvane.read_corpus(news_path, min_count=1, encoding="latin-1"))
    return [speeches[::10], speeches, news]


def replace_donor_words(
    sentences: Sentences, pretrained: wordvane.Vectors
) -> tuple[Sentences, dict[str, str], dict[str, str]]:
    """Return the modified sentences, the donor of each new word, and that of each new sense."""
    word_counts = Counter(itertools.chain.from_iterable(sentences)).most_common()
    candidates = [
        word
        for word, count in word_counts[FUNCTION_WORD_COUNT:]
        if count >= MIN_DONOR_COUNT and len(word) > 4 and word in pretrained
    ]
    sense_words = [word for word in NEW_SENSE_WORDS if word in pretrained]
    ranks = np.unique(np.geomspace(1, len(candidates), 2 * len(sense_words)).astype(int) - 1)
    donors = [candidates[rank] for rank in ranks]
    new_words = [f"zq{letter}x" for letter in ascii_lowercase]
    word_donors = dict(zip(new_words, donors[::2], strict=False))
    sense_donors = dict(zip(sense_words, donors[1::2], strict=False))
    replacements = {donor: word for word, donor in (word_donors | sense_donors).items()}
    rng = np.random.default_rng(0)

    def replace_word(word: str) -> str:
        return replacements[word] if word in replacements and rng.random() < 0.5 else word

    return [list(map(replace_word, sentence)) for sentence in sentences], word_donors, sense_donors


def format_recall(vectors: wordvane.Vectors, donors: dict[str, str]) -> str:
    hit_count = sum(donor in dict(vectors.most_similar(word)) for word, donor in donors.items())
    return f"{hit_count}/{len(donors)}"


def evaluate_fine_tuning(
    pretrained: wordvane.Vectors, sentences: Sentences, data_directory: Path
) -> list[str]:
    """Return the table cells for one pretrained model and one corpus."""
    sentences, word_donors, sense_donors = replace_donor_words(sentences, pretrained)
    tuned = wordvane.train(sentences, start=pretrained)
    before = evaluate_quality(pretrained, data_directory)["quality"]
    # Restricting the vocabulary evaluates both models on the same questions.
    after = evaluate_quality(tuned.subset(pretrained.words), data_directory)["quality"]
    return [
        f"{sum(map(len, sentences)):,}",
        f"{before:.3f}",
        f"{after - before:+.3f}",
        format_recall(tuned, word_donors),
        format_recall(tuned, sense_donors),
    ]


def main(data_directory: Path, model_paths: list[str]) -> None:
    print("| Start | New tokens | Quality | Change | New words | New senses |\n" + "|---" * 6 + "|")
    corpora = read_new_corpora(data_directory)
    if model_paths:
        models = ((path, wordvane.load(path)) for path in model_paths)
    else:
        models = iter_pretrained_models(data_directory)
    for name, pretrained in models:
        for sentences in corpora:
            cells = evaluate_fine_tuning(pretrained, sentences, data_directory)
            print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
