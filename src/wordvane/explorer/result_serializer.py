"""Conversion of the analyses' results to the responses of the JSON API."""

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np

import wordvane
from wordvane.explorer.protocol import MAX_RESULT_COUNT, JsonObject
from wordvane.explorer.session import is_missing
from wordvane.explorer.text_api import TextApi
from wordvane.results import ResultRow

_DOCUMENTS_PER_END = 200


class ResultSerializer:
    """Serializes each kind of result. `text_api` supplies the names and fields of documents."""

    def __init__(self, text_api: TextApi) -> None:
        self._text_api = text_api

    def serialize_contrast(self, contrast: wordvane.Contrast) -> JsonObject:
        """Return every word's effect, confidence interval, p-value and q-value."""
        columns = "word", "effect", "low", "high", "p", "q"
        return {
            "groups": contrast.groups,
            "effect_name": contrast.effect_name,
            "differences": [
                {name: getattr(difference, name) for name in columns} for difference in contrast
            ],
        }

    def serialize_keyness(self, keyness: wordvane.Keyness) -> JsonObject:
        """Return the number of each group's keywords, and the first of them."""
        keywords = [row for row in keyness.rows if row.is_significant]
        groups = []
        for label in keyness.groups:
            rows = [row._asdict() for row in keywords if row.group == label]
            groups.append(
                {"label": label, "count": len(rows), "keywords": _to_json(rows[:MAX_RESULT_COUNT])}
            )
        return {
            "groups": groups,
            "keyword_count": len({row.word for row in keywords}),
            "word_count": len({row.word for row in keyness.rows}),
        }

    def serialize_frequencies(self, frequencies: wordvane.Frequencies) -> JsonObject:
        """Return the rate of each term in each period and group."""
        return {"per": frequencies.per, "rows": _to_json(frequencies.table())}

    def serialize_senses(self, senses: wordvane.Senses) -> JsonObject:
        """Return the size, neighbors and typical sentences of each sense."""
        items = [
            {
                "name": sense.name,
                "uses": sense.uses,
                "share": sense.share,
                "stability": sense.stability,
                "neighbors": [neighbor.word for neighbor in sense.neighbors],
                "quotes": self._text_api.serialize_snippets(sense.sentences),
            }
            for sense in senses.senses
        ]
        return {"senses": items}

    def serialize_trend(self, trend: wordvane.Trend) -> JsonObject:
        """Return the neighbors and sentences of each term in each period and group."""
        periods = [
            {
                "label": period.label,
                "term": period.term,
                "group": period.group,
                "uses": period.uses,
                "documents": period.documents,
                "neighbors": [neighbor.word for neighbor in period.neighbors],
                "quotes": self._text_api.serialize_snippets(period.sentences),
            }
            for period in trend.periods
        ]
        return {
            "is_ordered": trend.periods[0].position is not None,
            "measure": ", ".join(trend.measures),
            "periods": periods,
            "tests": _to_json(trend.tests.table()),
        }

    def serialize_scores(self, scores: wordvane.DocumentScores) -> JsonObject:
        """Return the group means, and the documents and passages at both ends of each measure."""
        measures = [
            {
                "name": name,
                "low": self._serialize_end(scores, index, "low"),
                "high": self._serialize_end(scores, index, "high"),
            }
            for index, name in enumerate(scores.measures)
        ]
        return {
            "measures": measures,
            "scored_count": int(np.count_nonzero(~np.isnan(scores.scores[:, 0]))),
            "means": _to_json(scores.means.table()),
            "slopes": _to_json(scores.slopes.table()),
        }

    def _serialize_end(
        self, scores: wordvane.DocumentScores, measure_index: int, end: str
    ) -> JsonObject:
        values, errors = scores.scores[:, measure_index], scores.standard_errors[:, measure_index]
        order = np.argsort(values if end == "low" else -values, kind="stable").tolist()
        scored_ids = (index for index in order if not math.isnan(values[index]))
        document_ids = list(islice(scored_ids, _DOCUMENTS_PER_END))
        documents = [
            document | {"score": float(values[index]), "standard_error": float(errors[index])}
            for index, document in zip(
                document_ids, self._text_api.serialize_documents(document_ids), strict=True
            )
        ]
        passages = [
            passage
            for passage in scores.passages
            if (passage.measure, passage.end) == (scores.measures[measure_index], end)
        ]
        sources = self._text_api.serialize_documents([passage.document for passage in passages])
        return {
            "documents": _to_json(documents),
            "passages": [
                source | {"score": passage.score, "text": passage.text}
                for passage, source in zip(passages, sources, strict=True)
            ],
        }


def _to_json(rows: Iterable[ResultRow]) -> list[JsonObject]:
    """Replace NaN and infinity, which JSON cannot represent, with None."""
    return [
        {name: None if is_missing(value) else value for name, value in row.items()} for row in rows
    ]
