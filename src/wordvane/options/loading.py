"""The options that control how a file of vectors is read."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypedDict

from wordvane.options.schema import OptionInfo
from wordvane.utils.types import PathLike

FormatName = Literal[
    "native",
    "word2vec-text",
    "word2vec-binary",
    "glove",
    "glove-binary",
    "fasttext",
    "pickle",
    "npz",
    "npy",
    "parquet",
    "csv",
    "projector",
    "json",
    "excel",
    "transformer",
    "model2vec",
]


class VectorFileOptions(TypedDict, total=False):
    """The options that `load`, `info` and `convert` share."""

    limit: Annotated[int | None, OptionInfo("Read only the first N words.", minimum=1)]
    words: Annotated[
        Iterable[str] | None,
        OptionInfo("Read only these words, in the file's order.", cli="hidden"),
    ]
    member: Annotated[
        str | None,
        OptionInfo(
            "The file to read from a zip archive of several; for Doc2Vec, documents or words."
        ),
    ]
    vocabulary: Annotated[PathLike | None, OptionInfo("The vocabulary file of a bare matrix.")]
    encoding: Annotated[
        str | None, OptionInfo("The encoding of the words, unless it is UTF-8 or marked by a BOM.")
    ]
    column: Annotated[
        str | int | None, OptionInfo("The word column of a table: its name, or its number from 1.")
    ]
    sheet: Annotated[
        str | int | None, OptionInfo("The sheet of a workbook: its name, or its number from 1.")
    ]
    vector_columns: Annotated[
        str | None,
        OptionInfo("A table's column of lists, or its first and last dimension, as V1:V300."),
    ]


class InfoOptions(VectorFileOptions, total=False):
    """The options of `info`."""

    format: Annotated[
        FormatName | None, OptionInfo("The input format, if the file's content is ambiguous.")
    ]


class LoadOptions(InfoOptions, total=False):
    """The options of `load`."""

    verify: Annotated[
        bool,
        OptionInfo(
            "Verify the checksum of a native file of any size, which reads all of it.",
            default=False,
            cli="switch",
        ),
    ]
    mmap: Annotated[
        bool,
        OptionInfo(
            "Verify a native file and memory-map it, so that processes share one copy.",
            default=False,
            cli="hidden",
        ),
    ]
