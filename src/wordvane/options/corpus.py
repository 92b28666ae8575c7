"""The options that control how a corpus is read, and the resources that a job may use."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Literal, Protocol, TypedDict

from wordvane.options.schema import OptionInfo
from wordvane.utils.types import PathLike

TokenRuleName = Literal["words", "social", "whitespace"]
# A `Tokenizer` is a callable of this type too.
TokenRule = TokenRuleName | Callable[[str], Iterable[str]]

PhraseScore = Literal["npmi", "ratio"]

BINS_SYNTAX = (
    "a width such as 10; hour, day, week, month, quarter, year or decade; or comma-separated edges"
)


class SupportsArrowStream(Protocol):
    """A table or column that implements the Arrow PyCapsule interface."""

    def __arrow_c_stream__(self) -> object: ...


# A `Corpus`, a data frame and a dict of columns are all iterable.
type CorpusSource = PathLike | Iterable[object] | SupportsArrowStream


class CorpusOptions(TypedDict, total=False):
    """The options that select, tokenize and filter text."""

    min_count: Annotated[
        int | None,
        OptionInfo(
            "Drop words with a lower frequency. The default grows with the corpus, from 1 to 5.",
            minimum=0,
        ),
    ]
    max_words: Annotated[
        int | None,
        OptionInfo("The maximum vocabulary size: keep the most frequent words.", minimum=1),
    ]
    stop_words: Annotated[Iterable[str], OptionInfo("Stop words to drop.", default=())]
    tokenizer: Annotated[
        TokenRule,
        OptionInfo(
            "The tokenization rule: words (lowercased), social or whitespace.", default="words"
        ),
    ]
    boundaries: Annotated[
        bool,
        OptionInfo("Wrap each sentence in <START> and <END> tokens.", default=False, cli="switch"),
    ]
    phrases: Annotated[
        int,
        OptionInfo(
            "The number of phrase detection passes, which join collocations such as new_york.",
            default=0,
            minimum=0,
            maximum=10,
            allow_bool=True,
        ),
    ]
    phrase_score: Annotated[
        PhraseScore,
        OptionInfo(
            "The score of a phrase: npmi, or ratio, the default of word2vec and gensim.",
            default="npmi",
        ),
    ]
    phrase_threshold: Annotated[
        float | None,
        OptionInfo(
            "The score above which words are a phrase: by default 0.5 for npmi, 10 for ratio.",
            minimum=-1,
        ),
    ]
    connector_words: Annotated[
        Iterable[str],
        OptionInfo("Words that may only be inside a phrase, as in bank_of_england.", default=()),
    ]
    documents: Annotated[
        bool,
        OptionInfo(
            "Treat each file, string or cell as one sentence, whatever lines it has.",
            default=False,
            cli="switch",
        ),
    ]
    column: Annotated[
        str | int | None, OptionInfo("The text column of a table: its name, or its number from 1.")
    ]
    sheet: Annotated[
        str | int | None, OptionInfo("The sheet of a workbook: its name, or its number from 1.")
    ]
    encoding: Annotated[str | None, OptionInfo("The text encoding. By default it is detected.")]
    where: Annotated[
        Mapping[str, object] | None,
        OptionInfo("Keep the documents whose metadata fields have these values.", cli="repeated"),
    ]
    fields: Annotated[
        CorpusSource | None,
        OptionInfo("A table of document metadata, in which one column names the files."),
    ]
    field_types: Annotated[
        Mapping[str, str | Iterable[object]] | None,
        OptionInfo(
            "Override a field's inferred type: number, datetime, category, categories or text; "
            "a date format; or its labels in order.",
            cli="repeated",
        ),
    ]
    keep_fields: Annotated[
        Iterable[str] | None,
        OptionInfo("The fields to store: by default all, or without keep_text all but free text."),
    ]
    document_per: Annotated[
        Literal["line", "file"] | None,
        OptionInfo("The document unit: by default the line in a single text file, else the file."),
    ]
    unwrap: Annotated[bool, OptionInfo("Join the lines of hard-wrapped text.", default=True)]
    keep_text: Annotated[
        bool,
        OptionInfo(
            "Store the original text, for concordances. On by default, except in train and count."
        ),
    ]


class ResourceOptions(TypedDict, total=False):
    """The options that limit or distribute a job. They do not affect its result."""

    workers: Annotated[
        int | None,
        OptionInfo(
            "The number of threads; all cores by default. Results are reproducible for any number.",
            minimum=1,
        ),
    ]
    memory: Annotated[
        str | int | None,
        OptionInfo("A memory limit such as 2GB. Larger data is processed out-of-core."),
    ]
    scratch: Annotated[PathLike | None, OptionInfo("The directory for data that spills to disk.")]
    scheduler: Annotated[object, OptionInfo("The Dask scheduler, for distributed execution.")]


class ReadCorpusOptions(CorpusOptions, ResourceOptions, total=False):
    """The options of `read_corpus`."""
