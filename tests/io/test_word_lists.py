import pandas as pd
import pytest

import wordvane
from wordvane.io.tables.csv_writer import write_table


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.txt", "\ufeffoil\r\n\r\n gas \r\noil", ["oil", "gas"]),
        ("a.txt", '# fuels\noil\n#\n#tag\n,\n"\n', ["oil", "#", "#tag", ",", '"']),
        ("a.txt", "oil gas coal\n", ["oil", "gas", "coal"]),
        ("a.txt", "oil, gas\nnew york, coal, tar\n", ["oil", "gas", "new york", "coal", "tar"]),
        ("a.txt", "new york\nlos angeles\n", ["new york", "los angeles"]),
        ("a.txt", "new york\nwindows 7\n", ["new york", "windows 7"]),
        ("a.csv", "windows 7\nnew york\n", ["windows 7", "new york"]),
        ("a.txt", "windows 7\nwindows 10\n", ["windows 7", "windows 10"]),
        ("a.txt", "windows 7\nmac os 9\n", ["windows 7", "mac os 9"]),
        ("a.txt", '"catch 22"\n"route 66"\n', ["catch 22", "route 66"]),
        ("a.txt", "oil,windows 7\ngas,route 66\n", ["oil", "windows 7", "gas", "route 66"]),
        ("a.txt", "word count\noil 1\ngas 2\n", ["oil", "gas"]),
        ("a.txt", "duck|NOUN\nduck|VERB\n", ["duck|NOUN", "duck|VERB"]),
        ("a.csv", "0\n007\n", ["0", "007"]),
        ("a.csv", "0\nnull\nNA\n", ["null", "NA"]),
        ("a.csv", "word,n\n007,1\n1984,2\n", ["007", "1984"]),
        ("a", '{"n": 1, "word": "oil"}\n{"n": 2, "word": "gas"}\n', ["oil", "gas"]),
        ("a.txt", "word\noil\n", ["word", "oil"]),
        ("a.csv", "Word\noil\n", ["oil"]),
        ("a.csv", 'id;word;tag\n1;oil;N\n;;\n2;"a;b";N\n', ["oil", "a;b"]),
        ("a.csv", "Fuels,\n\nword,tag\noil,N\ngas,N\n", ["oil", "gas"]),
        ("a.csv", "```csv\nNames,Figures\nword,count\noil,3\n```\n", ["oil"]),
        ("a.csv", ",word\n0,oil\n", ["oil"]),
        ("a.txt", "word 30\nthe 20\n", ["word", "the"]),
        ("a.txt", "word, oil, gas\n", ["word", "oil", "gas"]),
        ("a.csv", "name,count\noil,3\ngas,2\n", ["oil", "gas"]),
        ("a.csv", "oil,\ngas,\n", ["oil", "gas"]),
        ("a.txt", "oil 30\ngas 20\n# 9\n", ["oil", "gas", "#"]),
        ("a.txt", '"oil"\n"gas"\n', ["oil", "gas"]),
        ("a.json", '[\n "oil",\n "g\\u00e9"\n]\n', ["oil", "gé"]),
        ("a.txt", "['oil', \"it's\"]", ["oil", "it's"]),
        ("a.csv", '"","x"\n"1","oil"\n"2","gas"\n', ["oil", "gas"]),
        ("a.txt", "['oil' 'gas']", ["oil", "gas"]),
        ("a.py", "[\n 'oil' ,  # it's a fuel\n '#',\n]\n", ["oil", "#"]),
        ("a.csv", '"x"\n"oil"\n"gas"\n', ["oil", "gas"]),
        ("a.csv", ",0\n0,oil\n1,gas\n", ["oil", "gas"]),
        ("a.csv", ",fuel\n0,oil\n1,gas\n", ["oil", "gas"]),
        ("a.csv", "x\ny\n", ["x", "y"]),
        ("a.csv", "0\n1\n", ["0", "1"]),
        ("a.csv.gz", "word\noil\n", ["oil"]),
        ("a.csv", "word,kind\noil,liquid\ngas\n", ["oil", "gas"]),
    ],
)
def test_read_word_list_layouts(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content.encode())
    assert wordvane.read_word_list(tmp_path / name) == words


def test_read_word_list_rejects_empty_column(tmp_path):
    (tmp_path / "list.csv").write_text("word,count\n,3\n,2\n", encoding="utf-8")
    with pytest.raises(wordvane.FileError, match="no words"):
        wordvane.read_word_list(tmp_path / "list.csv")


def test_read_word_list_rejects_several_text_columns(tmp_path):
    (tmp_path / "list.csv").write_bytes(b"job,gender\nnurse,female\ndoctor,male\n")
    with pytest.raises(wordvane.FileError, match="several text columns"):
        wordvane.read_word_list(tmp_path / "list.csv")


def test_read_word_list_rejects_ambiguous_counts(tmp_path):
    (tmp_path / "list").write_bytes(b"windows 7\nroute 66\n")
    with pytest.raises(wordvane.FileError, match="'windows 7' may be a phrase"):
        wordvane.read_word_list(tmp_path / "list")


def test_read_word_list_round_trip_with_write_table(tmp_path):
    words = ["null", "+", "=1+1", "'tis", "-ing", "NA"]
    write_table(tmp_path / "a.csv", [(word, -0.5) for word in words], ["word", "similarity"])
    assert wordvane.read_word_list(tmp_path / "a.csv") == words
    frame = pd.read_csv(tmp_path / "a.csv", keep_default_na=False)
    assert frame.word.str.replace(r"^'(?='*\s*[-+=@])", "", regex=True).tolist() == words
