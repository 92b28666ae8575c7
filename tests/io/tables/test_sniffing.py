import pytest

from wordvane.io.tables import csv_reader as csv_reader


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("a,1.5\nb,2.5\n", ["1", "2"], ["a", "1.5"]),
        ("word,30\nthe,20\n", ["1", "2"], ["word", "30"]),
        ("a,n/a\nb,2.5\n", ["1", "2"], ["a", "n/a"]),
        ("a,1\nb,2\nword,x\nc,3\n", ["1", "2"], ["a", "1"]),
        (",0,1\na,3,4\n", ["", "0", "1"], ["a", "3", "4"]),
        (",0\n0,oil\n1,gas\n", ["", "0"], ["0", "oil"]),
        ("word,1990,2000\na,0.5,4\n", ["word", "1990", "2000"], ["a", "0.5", "4"]),
        ('"V1"\t"V2"\n"a"\t1\t2\n"b"\t3\t4\n', ["", "V1", "V2"], ["a", "1", "2"]),
        ("\tword\n0\ta\n1\tb\n", ["", "word"], ["0", "a"]),
        ('"12\\"" 0.5\n"\\"" 0.1\n"a" 1.5\n', ["1", "2"], ['12"', "0.5"]),
        (" 0 1\ncat 0.5 1.5\ndog 2 3\n", ["", "0", "1"], ["cat", "0.5", "1.5"]),
        ("word,0.0,1.0,2E0\na,1,2,3\n", ["word", "0.0", "1.0", "2E0"], ["a", "1", "2", "3"]),
        ("word,x\n\ufeffa,1.5\n", ["word", "x"], ["\ufeffa", "1.5"]),
        ("a;1,5;2,5\nb;3,5;4,5\n", ["1", "2", "3"], ["a", "1,5", "2,5"]),
        ('id, word\n1, "a, b"\n', ["id", "word"], ["1", "a, b"]),
        ("word\none, two\nthree, four\n", ["word"], ["one, two"]),
        ('word\tid\n"open\t1\nnext\t2\nend"\t3\n', ["word", "id"], ['"open', "1"]),
    ],
)
def test_sniff_layout_header_and_delimiter(read_table_file, text, names, first):
    actual, rows = read_table_file(text, expected_names=["word"], allow_spaces=True)
    assert (actual, rows[0]) == (names, first)
