"""Read evaluation datasets, detecting from the content whether they are analogies or ratings."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from wordvane.evaluation.word_lookup import FormGenerator, get_literal_form
from wordvane.evaluation.word_tables import (
    WordTable,
    WordTableSource,
    read_word_pairs,
    read_word_table,
)
from wordvane.exceptions import FileError, Option, SettingError
from wordvane.io.streams import get_url_path
from wordvane.io.tables.columns import to_column, to_numbers
from wordvane.io.tables.numerals import is_missing
from wordvane.utils.progress import log_info, warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer

BUNDLED_DATASETS = {"questions-words": "questions-words.txt", "wordsim353": "wordsim353.tsv"}

_SCORE_HEADER = re.compile(r"score|sim|mean|human|rating|relat|gold", re.IGNORECASE)
_DISPERSION_HEADER = re.compile(r"\b(sd|std|stdev|var|variance)(\b|_)|_(sd|std)\b", re.IGNORECASE)
_WORD_HEADER = re.compile(r"^(word|term)s?[ _]?([12ab]|one|two)?$|^w[12]$", re.IGNORECASE)
_NUMBERED_WORD_HEADER = re.compile(r"(word|term|w)[ _]?[1-4]", re.IGNORECASE)
_ANALOGY_HEADER = re.compile(
    r"[a-d][*']?|[^\W\d]+ ?[1-4]|word[ _]\w+|answer|expected|target", re.IGNORECASE
)
# The part-of-speech suffixes of the MEN dataset.
_POS_TAG = re.compile(r"-[nvj]$")
# BATS has 50 pairs per relation. A much longer list is a dictionary, which has no single relation.
_MAX_RELATION_PAIRS = 200


class Dataset(NamedTuple):
    """An evaluation dataset.

    Attributes:
        name: The name for reports.
        words: The words of each question: four for an analogy, two for a rated pair, or a word
            and its translations.
        ratings: The rating of each pair, or None for the other kinds.
        sections: The name and the range of questions of each section.
        generate_forms: Lists the vocabulary entries that a word may stand for.
    """

    name: str
    words: list[list[str]]
    ratings: list[float] | None
    sections: list[tuple[str, slice]]
    generate_forms: FormGenerator = get_literal_form


def read_dataset(
    source: WordTableSource, encoding: str | None = None, score_column: str | int | None = None
) -> Dataset:
    """Read analogies or rated pairs from a file, a directory, rows or a bundled dataset."""
    if isinstance(source, str) and source in BUNDLED_DATASETS and not os.path.isfile(source):
        source, encoding = Path(__file__).with_name("sets") / BUNDLED_DATASETS[source], None
    if isinstance(source, str | os.PathLike) and (directory := Path(source).expanduser()).is_dir():
        return _read_directory(directory, encoding, score_column)
    data = read_word_table(source, encoding, min_columns=3)
    numeric_columns = [column for column in data.table.numeric_columns if column in data.columns]
    text_columns = [column for column in data.columns if column not in numeric_columns]
    if score_column is None:
        analogies = _detect_analogies(data, text_columns, numeric_columns)
        if analogies is not None:
            return analogies
    if not numeric_columns or len(text_columns) < 2:
        raise data.make_error(0, "expected four words, or two words and a number")
    rating_column = _select_rating_column(data, numeric_columns, score_column)
    word_columns = _select_word_columns(data, text_columns, rating_column)
    return _build_rated_pairs(data, data.get_words(word_columns), rating_column)


def read_dictionary(source: WordTableSource, encoding: str | None) -> Dataset:
    """Read a bilingual dictionary, with one question per source word."""
    if isinstance(source, str) and source in BUNDLED_DATASETS:
        raise SettingError(
            Option("target"), f" requires a dictionary with two words per line, not {source!r}"
        )
    entries: dict[str, list[str]] = {}
    for word, translation in read_word_pairs(source, encoding):
        entries.setdefault(word, [word]).append(translation)
    name = _get_stem(source) if isinstance(source, str | os.PathLike) else "dictionary"
    return Dataset(name=name, words=list(entries.values()), ratings=None, sections=[])


def _read_directory(
    directory: Path, encoding: str | None, score_column: str | int | None
) -> Dataset:
    """Read each file as one section, as BATS requires."""
    paths = sorted(
        path
        for path in directory.rglob("[!.]*")
        if path.suffix.lower() in (".txt", ".csv", ".tsv") and path.stem.lower() != "readme"
    )
    datasets = [read_dataset(path, encoding, score_column) for path in paths]
    if len({dataset.ratings is None for dataset in datasets}) != 1:
        raise FileError(
            f"{directory} must contain only analogy files or only word similarity files"
        )
    generators = dict.fromkeys(dataset.generate_forms for dataset in datasets)
    return Dataset(
        name=directory.resolve().name,
        words=[question for dataset in datasets for question in dataset.words],
        ratings=[rating for dataset in datasets for rating in dataset.ratings or ()] or None,
        sections=_make_sections((dataset.name, len(dataset.words)) for dataset in datasets),
        generate_forms=lambda word: [form for generator in generators for form in generator(word)],
    )


def _detect_analogies(
    data: WordTable, text_columns: list[int], numeric_columns: list[int]
) -> Dataset | None:
    """Return the table as analogies if it has one of their layouts."""
    names = data.table.column_names
    numbered = [column for column in text_columns if _NUMBERED_WORD_HEADER.fullmatch(names[column])]
    if len(numbered) == 4:
        numbered.sort(key=lambda column: names[column][-1])
        remaining = [column for column in text_columns if column not in numbered]
        return _build_analogies(data, numbered, remaining)
    if len(data.columns) == 4 and (data.section_names or not numeric_columns):
        return _build_analogies(data, list(data.columns), [])
    if len(text_columns) == 5 and not numeric_columns:
        label_column = min(text_columns[0], text_columns[-1], key=data.count_unique_values)
        word_columns = [column for column in text_columns if column != label_column]
        return _build_analogies(data, word_columns, [label_column])
    if len(text_columns) == len(data.columns) == 2 and not any(map(_SCORE_HEADER.search, names)):
        return _build_relation_analogies(data)
    return None


def _build_analogies(data: WordTable, word_columns: list[int], label_columns: list[int]) -> Dataset:
    """Build analogies, whose section names may be in one of `label_columns`."""
    words, section_names = data.get_words(word_columns), data.section_names
    if label_columns:
        varying = [column for column in label_columns if data.count_unique_values(column) > 1]
        label_column = min(varying or label_columns, key=data.count_unique_values)
        section_names = [cell.lstrip(": ") for cell in data.columns[label_column]]
    first_row = 0
    if data.table.is_file and _has_analogy_header(words):
        log_info(f"{data.table.name}: {' '.join(words[0])!r} is interpreted as a header.")
        first_row = 1
    return _group_by_section(data, words, range(first_row, len(words)), section_names)


def _build_relation_analogies(data: WordTable) -> Dataset:
    """Build an analogy from every two pairs of one relation, as in BATS."""
    pairs = data.get_words(data.columns)
    if not 2 <= len(pairs) <= _MAX_RELATION_PAIRS:
        raise data.table.make_error(
            f"two columns of words must be 2 to {_MAX_RELATION_PAIRS} pairs of one relation, "
            f"not {len(pairs):,}; for a dictionary, pass ",
            Option("target"),
        )
    log_info(f"{data.table.name}: every two pairs form an analogy.")
    words = [first + second for first, second in itertools.permutations(pairs, 2)]
    dataset = _group_by_section(data, words, range(len(words)), section_names=[])
    return dataset._replace(generate_forms=_split_alternatives)


def _build_rated_pairs(data: WordTable, words: list[list[str]], rating_column: int) -> Dataset:
    table, names = data.table, data.table.column_names
    # A first pair whose rating is mistyped is indistinguishable from a header.
    is_recognized = any(_WORD_HEADER.search(name) or _SCORE_HEADER.search(name) for name in names)
    if table.has_header and table.is_file and not is_recognized:
        warn(f"{table.name}: {' '.join(names)[:60]!r} is interpreted as a header")
    cells = data.columns[rating_column]
    ratings, _ = to_numbers(to_column(cells))
    unrated_rows = np.flatnonzero(~np.isfinite(ratings)).tolist()
    for row in unrated_rows:
        if not is_missing(cells[row]):
            raise data.make_error(row, f"the score {cells[row]!r} is not a number")
    if unrated_rows:
        example_row = unrated_rows[0]
        cause = (
            f"skipped {len(unrated_rows):,} pair(s) with no rating, such as {words[example_row]}"
        )
        warn(*data.make_error(example_row, cause).args)
    rated_rows = np.flatnonzero(np.isfinite(ratings)).tolist()
    dataset = _group_by_section(data, words, rated_rows, data.section_names, ratings.tolist())
    if all(map(_POS_TAG.search, itertools.chain.from_iterable(words))):
        return dataset._replace(generate_forms=_generate_pos_variants)
    return dataset


def _group_by_section(
    data: WordTable,
    words: list[list[str]],
    rows: Iterable[int],
    section_names: list[str],
    ratings: list[float] | None = None,
) -> Dataset:
    """Build a dataset from `rows`, reordered so that each section is contiguous."""
    name = _get_stem(data.table.name) if data.table.is_file else "questions"
    rows_by_section = defaultdict(list)
    for row in rows:
        rows_by_section[section_names[row] if section_names else ""].append(row)
    ordered_rows = list(itertools.chain.from_iterable(rows_by_section.values()))
    return Dataset(
        name=name,
        words=[words[row] for row in ordered_rows],
        ratings=None if ratings is None else [ratings[row] for row in ordered_rows],
        sections=_make_sections(
            (section or name, len(section_rows))
            for section, section_rows in rows_by_section.items()
        ),
    )


def _make_sections(sizes: Iterable[tuple[str, int]]) -> list[tuple[str, slice]]:
    """Convert (name, size) pairs to consecutive ranges."""
    sections = []
    start = 0
    for name, size in sizes:
        sections.append((name, slice(start, start + size)))
        start += size
    return sections


def _select_word_columns(data: WordTable, text_columns: list[int], rating_column: int) -> list[int]:
    """Select the two word columns by their names, or else by position and cardinality."""
    names = data.table.column_names
    named_columns = [column for column in text_columns if _WORD_HEADER.search(names[column])]
    if len(named_columns) == 2:
        return named_columns
    preceding_columns = [column for column in text_columns if column < rating_column]
    if len(preceding_columns) <= 2:
        return text_columns[:2]
    # A label column has fewer unique values than a word column.
    by_cardinality = sorted(preceding_columns, key=data.count_unique_values, reverse=True)
    columns = sorted(by_cardinality[:2])
    example = " and ".join(repr(data.columns[column][-1]) for column in columns)
    log_info(f"{data.table.name}: the words are from the columns that contain {example}.")
    return columns


def _select_rating_column(
    data: WordTable, numeric_columns: list[int], score_column: str | int | None
) -> int:
    table = data.table
    if isinstance(score_column, str):
        column = table.find_column(score_column, "score_column")
        if column not in data.columns:
            raise table.make_error(Option("score_column", score_column), " contains no ratings")
        return column
    if score_column is not None:
        check_integer("score_column", score_column, 1, len(data.columns))
        return list(data.columns)[score_column - 1]
    if len(numeric_columns) == 1:
        return numeric_columns[0]

    names = {column: table.column_names[column] for column in numeric_columns}
    # With a comma delimiter, "1,58" may be one number, so position alone is not evidence.
    if not table.has_header and table.delimiter != ",":
        candidates = [column for column in numeric_columns if column >= 2]
    else:
        candidates = [
            column
            for column, name in names.items()
            if _SCORE_HEADER.search(name) and not _DISPERSION_HEADER.search(name)
        ]
    if not candidates:
        raise table.make_error(
            f"the columns {', '.join(names.values())} are all numeric: choose one with ",
            Option("score_column"),
        )
    log_info(f"{table.name}: scores are from the column {names[candidates[0]]}.")
    return candidates[0]


def _has_analogy_header(words: list[list[str]]) -> bool:
    if len(words) < 2 or not all(map(_ANALOGY_HEADER.fullmatch, words[0])):
        return False
    return set(words[0]).isdisjoint(itertools.chain.from_iterable(words[1:]))


def _split_alternatives(word: str) -> list[str]:
    return list(filter(None, word.split("/"))) or [word]


def _generate_pos_variants(word: str) -> list[str]:
    return [word, _POS_TAG.sub("", word)]


def _get_stem(location: PathLike) -> str:
    return PurePath(get_url_path(location)).stem
