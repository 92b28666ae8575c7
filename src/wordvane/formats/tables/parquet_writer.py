"""The Parquet writer: a column of words, and a column of fixed-size lists."""

import pyarrow as pa
import pyarrow.parquet as pq

from wordvane.formats.output import encode_words, reject_words
from wordvane.io.atomic import atomic_write
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors

_VALUES_PER_ROW_GROUP = 1 << 23


def write_parquet(vectors: Vectors, path: PathLike) -> None:
    """Write the columns `word` and `vector`."""
    words = encode_words(vectors, path)
    invalid_words = [word for word in words if word.decode(errors="ignore").encode() != word]
    reject_words(path, invalid_words, "words that are not valid UTF-8")
    lists = pa.FixedSizeListArray.from_arrays(vectors.matrix.ravel(), vectors.dimensions)
    table = pa.table({"word": pa.array(words, pa.string()), "vector": lists})
    with atomic_write(path) as file:
        pq.write_table(
            table,
            file,
            row_group_size=max(1, _VALUES_PER_ROW_GROUP // vectors.dimensions),
            use_dictionary=False,
            write_statistics=["word"],
            write_page_checksum=True,
        )
