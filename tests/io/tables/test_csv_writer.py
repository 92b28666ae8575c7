import csv

from wordvane.io.tables.csv_writer import escape_formula, format_csv, unescape_formula, write_table


def test_write_table_escapes_formulas_but_not_numbers(tmp_path):
    words = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", "'=a"]
    write_table(tmp_path / "a.csv", [(word, -0.5) for word in [*words, "'tis"]], ["=h", "x"])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        expected = [["'=h", "x"], *([f"'{word}", "-0.5"] for word in words), ["'tis", "-0.5"]]
        assert list(csv.reader(file)) == expected
    assert [unescape_formula(escape_formula(word)) for word in words] == words
    assert format_csv([("a,b", 1)]) == '"a,b",1\r\n'
