import pandas as pd

from wordvane import read_corpus

SPEECHES = pd.DataFrame(
    {
        "Year": [1980, 1981, 1982, 1983],
        "text": ["The mill grinds.\nIt is old", None, "?!", "The baker, the mill"],
        "party": ["D", "R", None, "D"],
        "code": ["007", "008", "009", "010"],
        "share": [0.5, None, 1.5, 2],
    }
)


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
    return directory


def read_field(cells, **options):
    """Return the documents of a corpus whose only field, "value", has these cells."""
    return read_corpus(
        {"text": ["a"] * len(cells), "value": cells}, column="text", **options
    ).documents
