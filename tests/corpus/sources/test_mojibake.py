import pytest

import wordvane
from wordvane import read_corpus
from wordvane.corpus.sources.mojibake import repair_mojibake
from wordvane.tokenization.arrow_arrays import to_arrow


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Zoë’s naïve piñata 😀", "latin-1"),
        ("it’s a größere Mühle", "cp1252"),
        ("it’s a größere Mühle", "mac-roman"),
        ("привет всем", "cp1251"),
        ("żółta łódź", "latin-1"),
    ],
)
def test_repair_mojibake_restores_only_damaged_lines(text, codec):
    texts = ["skipped", "plain", f"déjà vu\n{text.encode().decode(codec)}\n", ""]
    assert repair_mojibake(to_arrow(texts)[1:]).to_pylist() == ["plain", f"déjà vu\n{text}\n", ""]


def test_repair_mojibake_keeps_correct_text():
    texts = ["«CAFÉ» NESTLÉ® l’été", "NÃO, IRMÃ…", "„Gruß“ aus Köln", "Её Гімн", "√π ≈ 1.77"]
    assert repair_mojibake(to_arrow(texts)).to_pylist() == texts


def test_read_corpus_repairs_texts_and_fields_unless_encoding_is_given():
    table = {"author": ["RenÃ©e"], "text": ["un cafÃ© noir"]}
    corpus = read_corpus(table, column="text")
    assert (list(corpus.texts()), corpus.documents["author"][0]) == (["un café noir"], "Renée")
    assert list(read_corpus(table, column="text", encoding="utf-8").texts()) == table["text"]


@pytest.mark.parametrize("word", ["café", "it’s", "😀"])
@pytest.mark.parametrize(
    "template", ["{word} {filler}", "{filler} {word}", "{filler}{word}{filler}"]
)
def test_read_corpus_repairs_one_word_in_long_text(word, template):
    text = template.format(word=word, filler="\nplain text\n" * 500)
    corpus = wordvane.read_corpus([text.encode().decode("cp1252")], tokenizer="whitespace")
    assert set(corpus.vocabulary) == {word, "plain", "text"}
