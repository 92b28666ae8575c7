"""The results of an evaluation."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from wordvane.results import ResultList, ResultRow, TabularResult
from wordvane.vectors.analogy import AnalogyRuleName

ReportKind = Literal["analogies", "pairs", "translations"]
ScoringRule = AnalogyRuleName | Literal["cosine", "csls"]


class Section(NamedTuple):
    """The result on one section of a dataset.

    Attributes:
        name: The section's name.
        score: The accuracy or the Spearman correlation, or None if too few questions were used.
        interval: The 95% confidence interval of `score`, or None.
        used: The number of questions that were scored.
        total: The number of questions in the section.
        correct: The number of correct answers, or None for word similarity.
    """

    name: str
    score: float | None
    interval: tuple[float, float] | None
    used: int
    total: int
    correct: int | None = None


class WrongAnswer(NamedTuple):
    """A failed analogy: `a` is to `b` as `c` is to `expected`, but the model gave `answer`.

    `answer` is None if the model could give none.
    """

    section: str
    a: str
    b: str
    c: str
    expected: str
    answer: str | None


class WrongTranslation(NamedTuple):
    """A failed translation. `expected` has the translations of `word`, separated by slashes."""

    word: str
    expected: str
    answer: str | None


class RatedPair(NamedTuple):
    """A word pair. `rank_gap` is its rank by `similarity` minus its rank by `rating`."""

    first: str
    second: str
    rating: float
    similarity: float
    rank_gap: float


@dataclass(frozen=True, repr=False)
class Report(TabularResult):
    """A model's result on one evaluation dataset.

    Attributes:
        name: The dataset's name.
        kind: "analogies", "pairs" or "translations".
        rule: The analogy rule, or "cosine" for pairs, or "csls" for translations.
        score: The accuracy, or the Spearman correlation with the ratings.
        interval: The 95% confidence interval of `score`.
        used: The number of questions that were scored.
        total: The number of questions in the dataset.
        sections: The result on each section.
        wrong: The wrong answers; for pairs, every pair, by descending absolute rank difference.
        missing: The out-of-vocabulary words, most frequent in the dataset first.
        within: The number of leading words of the model that took part.
        case_sensitive: Whether words were matched case-sensitively.
        correct: The number of correct answers, or None for pairs.
        pearson: The Pearson correlation, for pairs.
        precision: For translations, the fraction of words with a correct translation among their
            first 1, 5 and 10 candidates.
    """

    name: str
    kind: ReportKind
    rule: ScoringRule
    score: float
    interval: tuple[float, float]
    used: int
    total: int
    sections: tuple[Section, ...]
    wrong: tuple[WrongAnswer, ...] | tuple[RatedPair, ...] | tuple[WrongTranslation, ...]
    missing: tuple[str, ...]
    within: int
    case_sensitive: bool
    correct: int | None = None
    pearson: float | None = None
    precision: dict[int, float] | None = None

    @property
    def measure(self) -> str:
        """A description of the metric that `score` is."""
        if self.precision:
            others = [f"{value:.4f} at {k}" for k, value in self.precision.items() if k > 1]
            return f"precision at 1 by CSLS ({', '.join(others)})"
        if self.kind == "pairs":
            return "Spearman correlation"
        return f"accuracy under the rule {self.rule}"

    @property
    def summary_sections(self) -> list[Section]:
        """The sections if there are several, then the total, "all". This property is internal."""
        overall = Section(
            name="all",
            score=self.score,
            interval=self.interval,
            used=self.used,
            total=self.total,
            correct=self.correct,
        )
        return [*self.sections, overall] if len(self.sections) > 1 else [overall]

    def table(self) -> list[ResultRow]:
        """Convert the scores to records.

        Returns:
            One dict for the entire dataset, then one per section if there are several.
        """
        *sections, overall = self.summary_sections
        return [
            {"section": section.name, **_get_score_columns(section)}
            for section in (overall, *sections)
        ]

    def as_dict(self) -> dict[str, Any]:
        """Convert the report to built-in types.

        Returns:
            A JSON-serializable dict with one key per attribute.
        """
        return vars(self) | {
            "sections": [section._asdict() for section in self.sections],
            "wrong": [item._asdict() for item in self.wrong],
        }

    def _get_title(self) -> str:
        return f"{self.name}: {self.measure}"


class Reports(ResultList[Report]):
    """A list of reports, whose table has one row per report."""

    def _to_row(self, item: Report) -> ResultRow:
        return {"name": item.name, "kind": item.kind, **_get_score_columns(item)}


def _get_score_columns(result: Report | Section) -> ResultRow:
    low, high = result.interval or (None, None)
    return {
        "score": result.score,
        "low": low,
        "high": high,
        "used": result.used,
        "total": result.total,
    }
