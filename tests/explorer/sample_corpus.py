"""A corpus in which "bank" co-occurs with river words in one party and money words in the other."""

import csv
import random

# As a field value, this checks that no layer interprets text as HTML.
MARKUP = "<img src=x onerror=alert(1)>"
TOPIC_WORDS_BY_PARTY = {
    "left": [f"river{i}" for i in range(12)],
    MARKUP: [f"money{i}" for i in range(12)],
}
LONG_QUESTION = "Q7. All things considered, how satisfied are you with your life these days?"
FILLER_WORDS = [f"filler{i}" for i in range(20)]


def generate_speeches():
    """Yield 40 records with party, year and text. Only the first 20 contain "early"."""
    rng = random.Random(0)
    for index in range(40):
        party = list(TOPIC_WORDS_BY_PARTY)[index % 2]
        lines = [f"A Bank &lt;b&gt; of {party[:4]}"]
        for topic_words in rng.choices([*TOPIC_WORDS_BY_PARTY.values(), FILLER_WORDS], k=30):
            words = rng.choices(topic_words, k=8)
            if topic_words is TOPIC_WORDS_BY_PARTY[party]:
                words[4] = "bank"
            if index < 20:
                words[0] = "early"
            lines.append(" ".join(words))
        yield {"party": party, "year": 1960 + index, "text": "\n".join(lines)}


def generate_survey():
    """Yield the speeches with a field of each type.

    Each of the 10 speakers is in one party and has a catchphrase. Documents with the tag "tax"
    contain "levy". "hapax" occurs once, so the default `min_count` drops it.
    """
    for index, speech in enumerate(generate_speeches()):
        tags = ["tax"] * (index % 3 == 0) + ["war"] * (index % 4 < 2) or ["other"]
        lines = [speech["text"], *[f"catchphrase{index % 10}"] * 30]
        lines += [
            f"levy filler{line} levy number{index} levy" for line in range(4 * ("tax" in tags))
        ]
        lines += ["Thank you.", "hapax"] if index == 0 else []
        yield {
            "respondent": 500 + index,
            "party": speech["party"],
            "speaker": f"speaker {index % 10}",
            "date": f"{2020 + index // 12}-{index % 12 + 1:02}-15",
            "tags": "; ".join(tags),
            LONG_QUESTION: ["Very", "Not at all"][index // 2 % 2],
            "text": "\n".join([*lines, "Thank you."]),
        }


def write_records(path, records):
    records = list(records)
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return path
