"""Registry of file formats and pretrained models.

This module imports no heavy dependency, so that `--help` can list its contents quickly.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from wordvane.options.loading import FormatName

WritableFormatName = Literal[
    "native",
    "word2vec-text",
    "word2vec-binary",
    "glove",
    "fasttext",
    "npz",
    "parquet",
    "csv",
    "projector",
    "model2vec",
]
Precision = Literal["float32", "float16", "int8"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)


@dataclass(frozen=True, kw_only=True)
class Format:
    """A file format and its capabilities.

    Attributes:
        name: The value of the `format` option.
        description: A short description for documentation.
        reader: The read function, as "module.function" relative to this package.
        writer: The write function in the same notation, or None if the format is read-only.
        extensions: The file extensions for which `save` selects this format.
        can_compress: Whether the output can be compressed.
        has_ngrams: Whether the format stores subword n-grams.
        is_directory: Whether the output is a directory, from which the input is not recoverable.
    """

    name: FormatName
    description: str
    reader: str
    writer: str | None = None
    extensions: tuple[str, ...] = ()
    can_compress: bool = True
    has_ngrams: bool = False
    is_directory: bool = False


_TABLE_READER = "tables.reader.read_table_vectors"
_FORMATS = (
    Format(
        name="native",
        description="wordvane's safetensors file",
        reader="native.read_native",
        writer="native.write_native",
        extensions=(".safetensors",),
        can_compress=False,
        has_ngrams=True,
    ),
    Format(
        name="word2vec-text",
        description="word2vec text or fastText .vec",
        reader="word2vec_text.read_word2vec_text",
        writer="word2vec_text.write_word2vec_text",
        extensions=(".txt", ".vec"),
    ),
    Format(
        name="word2vec-binary",
        description="word2vec binary",
        reader="word2vec_binary.read_word2vec_binary",
        writer="word2vec_binary.write_word2vec_binary",
        extensions=(".bin",),
    ),
    Format(
        name="glove",
        description="GloVe text",
        reader="glove_text.read_glove_text",
        writer="glove_text.write_glove_text",
    ),
    Format(
        name="glove-binary",
        description="GloVe's vectors.bin",
        reader="glove_binary.read_glove_binary",
    ),
    Format(
        name="fasttext",
        description="fastText .bin or .ftz",
        reader="fasttext.read_fasttext",
        writer="fasttext.write_fasttext",
        has_ngrams=True,
    ),
    Format(
        name="pickle",
        description="a gensim model or a pickled dict",
        reader="gensim.read_pickle",
    ),
    Format(
        name="npz",
        description="NumPy .npz",
        reader="npz.read_npz",
        writer="npz.write_npz",
        extensions=(".npz",),
        can_compress=False,
    ),
    Format(name="npy", description="spaCy's vectors or a NumPy .npy", reader="npy.read_npy"),
    Format(
        name="parquet",
        description="Parquet",
        reader=_TABLE_READER,
        writer="tables.parquet_writer.write_parquet",
        extensions=(".parquet",),
        can_compress=False,
    ),
    Format(
        name="csv",
        description="a CSV or TSV table",
        reader=_TABLE_READER,
        writer="tables.csv_writer.write_csv",
        extensions=(".csv",),
    ),
    Format(
        name="projector",
        description="TensorBoard projector TSV",
        reader=_TABLE_READER,
        writer="tables.projector.write_projector",
        extensions=(".tsv",),
        can_compress=False,
    ),
    Format(
        name="json",
        description="a JSON object of vectors, or JSON records",
        reader="json_vectors.read_json",
    ),
    Format(name="excel", description="the first sheet of a workbook", reader=_TABLE_READER),
    Format(
        name="transformer",
        description="the token embeddings of a transformer or of model2vec",
        reader="transformers.read_token_embeddings",
    ),
    Format(
        name="model2vec",
        description="a directory for model2vec and sentence-transformers",
        reader="transformers.read_token_embeddings",
        writer="model2vec.write_model2vec",
        can_compress=False,
        is_directory=True,
    ),
)
FORMATS: dict[str, Format] = {format.name: format for format in _FORMATS}
WRITABLE_FORMATS = tuple(format.name for format in _FORMATS if format.writer)
WRITABLE_FILE_FORMATS = tuple(name for name in WRITABLE_FORMATS if not FORMATS[name].is_directory)

FLORET_DESCRIPTION = (
    "a floret table, which has hashed rows and no vocabulary: load its .vec file instead"
)

# Conventional names of the columns or arrays that hold the words and the vectors.
WORD_NAMES = ("word", "words", "token", "tokens", "term", "terms", "key", "keys", "vocab")
VECTOR_NAMES = ("vector", "vectors", "embedding", "embeddings", "matrix")

# The matrix file in a directory saved by transformers, model2vec, spaCy or GloVe, by priority.
MODEL_FILE_NAMES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "0_StaticEmbedding/model.safetensors",
    "vocab/vectors",
    "vectors",
    "vectors.txt",
    "vectors.bin",
)


class PretrainedModel(NamedTuple):
    """A published model that `load` resolves by name.

    Attributes:
        name: The model's name, which ends in its number of dimensions.
        corpus_description: The text that the model was trained on.
        source: A URL or an "hf:" address.
        member: The file to read if `source` is a zip archive.
    """

    name: str
    corpus_description: str
    source: str
    member: str | None = None

    @property
    def dimensions(self) -> int:
        """The number of dimensions."""
        return int(self.name.rsplit("-", 1)[1])


def _make_mirrored_model(name: str, corpus_description: str) -> PretrainedModel:
    return PretrainedModel(name, corpus_description, source=f"hf:fse/{name}/{name}.model")


def _make_stanford_model(token_count: str, corpus_description: str) -> PretrainedModel:
    stem = f"glove.{token_count}.300d"
    return PretrainedModel(
        name=f"glove-common-crawl-{token_count.lower()}-300",
        corpus_description=corpus_description,
        source=f"hf:stanfordnlp/glove/{stem}.zip",
        member=f"{stem}.txt",
    )


def _make_gensim_data_model(name: str, corpus_description: str) -> PretrainedModel:
    releases_url = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
    return PretrainedModel(name, corpus_description, source=f"{releases_url}/{name}/{name}.gz")


_MODELS = (
    *(
        _make_mirrored_model(
            f"glove-wiki-gigaword-{dimensions}", "Wikipedia 2014 and Gigaword 5, lower case"
        )
        for dimensions in (50, 100, 200, 300)
    ),
    *(
        _make_mirrored_model(f"glove-twitter-{dimensions}", "Tweets, lower case")
        for dimensions in (25, 50, 100, 200)
    ),
    _make_stanford_model("42B", "Common Crawl, lower case"),
    _make_stanford_model("840B", "Common Crawl"),
    _make_mirrored_model("word2vec-google-news-300", "Google News, with phrases"),
    _make_mirrored_model("fasttext-wiki-news-subwords-300", "Wikipedia 2017, UMBC and news"),
    _make_gensim_data_model(
        "conceptnet-numberbatch-17-06-300", "ConceptNet, many languages: /c/en/word"
    ),
    _make_gensim_data_model("word2vec-ruscorpora-300", "Russian National Corpus: word_NOUN"),
)
MODELS = {model.name: model for model in _MODELS}
