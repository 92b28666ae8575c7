"""A labeled table of the co-occurrence counts among a few words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wordvane.results import ResultList, ResultRow
from wordvane.utils.arrays import as_readonly
from wordvane.utils.validation import import_extra

if TYPE_CHECKING:
    import pandas as pd


class CooccurrenceTable(ResultList[ResultRow]):
    """A list with a dict of counts for each word, which `pandas.DataFrame` accepts.

    Attributes:
        words: The labels of the rows and the columns.
        values: The counts, as a read-only float64 array of shape (len(words), len(words)).
    """

    def __init__(self, words: Sequence[str], values: NDArray[np.float64]) -> None:
        self.words = tuple(words)
        self.values = as_readonly(values)
        label_column = "" if "word" in words else "word"
        column_names = (label_column, *words)
        super().__init__(dict(zip(column_names, row, strict=True)) for row in self.rows()[1:])

    def to_pandas(self) -> pd.DataFrame:
        """Convert to a pandas data frame.

        Returns:
            The counts, with the words as both index and columns.

        Raises:
            MissingExtraError: If pandas is not installed.
        """
        labels = list(self.words)
        return import_extra("pandas", "pandas").DataFrame(self.values, index=labels, columns=labels)

    def rows(self) -> list[list[str | float]]:
        """Convert to nested lists.

        Returns:
            The table with its labels in the first row and column. Counts are ints if all are
            integral.
        """
        values = self.values if (self.values % 1).any() else self.values.astype(int)
        labeled_rows = zip(self.words, values.tolist(), strict=True)
        return [["", *self.words], *([word, *row] for word, row in labeled_rows)]

    def _get_title(self) -> str:
        return "Co-occurrences"
