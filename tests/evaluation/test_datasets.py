import gzip
import unicodedata

import numpy as np
import pytest

import wordvane
from wordvane.evaluation.datasets import read_dataset

PAIRS = [["king", "queen"], ["man", "café"], ["man", "woman"], ["king", "prince"]]
RATINGS = [8.5, 1.25, 7.0, 9.0]
ANALOGIES = [["man", "king", "woman", "queen"], ["king", "man", "queen", "café"]] * 2


def format_pairs(pattern):
    rows = enumerate(zip(PAIRS, RATINGS, strict=True))
    return "".join(
        pattern.format(a=a, b=b, r=r, n=n, comma=str(r).replace(".", ","))
        for n, ((a, b), r) in rows
    )


@pytest.fixture
def read_content(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "set.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dataset(path, **options)

    return write_and_read


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("# Word 1\tWord 2\tHuman (mean)\n", "{a}\t{b}\t{r}\n"),
        ("\ufeff", "{a} {b}   {r} \r\n\r\n"),
        ("", "{a} {b}\t{r}\r"),
        ("Word 1,Word 2,Human (mean)\n", "{a},{b},{r}\n"),
        ("Word 1 Word 2 Human (mean)\n", "{a} {b} {r}\n"),
        ('"first";"second";"rating"\n', '"{a}";"{b}";{comma};;\n;;\n'),
        ("", '{a}, {b}, "{comma}"\n'),
        ("", "{a} {b} {comma}\n"),
        ('"word1" "word2" "score"\n', '"{a}" "{b}" {r}\n'),
        ("", "{a}|{b}|{r}\n"),
        (",word1,word2,value\n", "{n},{a},{b},{r}\n"),
        ("id\tword1\tword2\tscore\n", "1{n}7\t{a}\t{b}\t{r}\n"),
        ("", "{r}\t{a}\t{b}\n"),
        ("", ",{a},{b},{r}\n"),
        ("", "{a}\t{b}\tV\t{r}\tSYNONYMS\n"),
        ("", "{a}\t{b}\t{r}\t3\t{n}\n"),
        ("POS,word1,word2,SD(score),score\n", "N,{a},{b},0.{n},{r}\n"),
        (
            "word1\tword2\tPOS\tSimLex999\tconc(w1)\tconc(w2)\tconcQ\tAssoc(USF)\tSimAssoc333\t"
            "SD(SimLex)\n",
            "{a}\t{b}\tA\t{r}\t2.72\t2.81\t2\t7.25\t1\t0.41\n",
        ),
    ],
)
def test_read_dataset_pair_layouts(read_content, header, pattern):
    dataset = read_content(header + format_pairs(pattern))
    assert (dataset.words, dataset.ratings) == (PAIRS, RATINGS)


@pytest.mark.parametrize(
    ("header", "separator", "end"),
    [
        ("", " ", "\n"),
        ("\ufeff", "\t", "\r\n\r\n"),
        ("# made for a class\n\n", "  ", " \r"),
        ("word1,word2,word3,word4\n", ",", "\n"),
        ("city1 country1 city2 country2\n", " ", "\n"),
        ("A;B;C;Expected\n", ";", ";;\n"),
    ],
)
def test_read_dataset_analogy_layouts(read_content, header, separator, end):
    dataset = read_content(header + "".join(separator.join(row) + end for row in ANALOGIES))
    assert (dataset.words, dataset.ratings) == (ANALOGIES, None)
    assert dataset.sections == [("set", slice(0, 4))]


def test_read_dataset_section_headers(read_content):
    dataset = read_content(
        "a,b,c,d\n: royal family,,,\n\na,c,b,d\n:D,:P,x,y\n:empty\n:last\nw,x,y,z\n"
    )
    expected = [("set", slice(0, 1)), ("royal family", slice(1, 3)), ("last", slice(3, 4))]
    assert dataset.sections == expected
    assert read_content(": numbers\none 1 two 2\nsix 6 ten 10\n").ratings is None


def test_read_dataset_warns_about_title(read_content):
    with pytest.warns(wordvane.WordvaneWarning, match="My ratings"):
        assert (
            read_content("My ratings\n\nx,y,score\n" + format_pairs("{a},{b},{r}\n")).ratings
            == RATINGS
        )


def test_read_dataset_warns_about_unrecognized_header(read_content):
    with pytest.warns(wordvane.WordvaneWarning, match="Wort1"):
        assert (
            read_content("Wort1;Wort2;Wert\n" + format_pairs("{a};{b};{comma}\n")).ratings
            == RATINGS
        )


def test_read_dataset_encodings_and_compression(read_content):
    text = format_pairs("{a}\t{b}\t{r}\n")
    assert read_content(gzip.compress(text.encode())).words == PAIRS
    for encoding in ("cp1252", "utf-16"):
        assert read_content(text.encode(encoding), encoding=encoding).words == PAIRS
        assert read_content(text.encode(encoding)).words == PAIRS


def test_evaluate_matches_accents_and_phrases(analogy_vectors):
    rows = [(unicodedata.normalize("NFD", "Café"), "New York", 9), ("man", "café", 1)]
    report = wordvane.evaluate(analogy_vectors, rows)
    assert (report.used, report.score) == (2, pytest.approx(1))


def test_read_dataset_score_column(read_content):
    text = "w1,w2,first,second\n" + format_pairs("{a},{b},{n},{r}\n")
    assert read_content(text, score_column="second").ratings == RATINGS
    assert read_content(text, score_column=3).ratings == [0, 1, 2, 3]
    with pytest.raises(wordvane.FileError, match=r"first, second .*score_column="):
        read_content(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("# only a comment\n", "is empty"),
        ("m n o p\nm n o\nm n o p\n", "line 2: expected 4 words"),
        ("m,n,o,p\nm,,o,p\n", "line 2: expected 4 words"),
        ("a b 1\na c high\na d 2\n", "line 2: the score 'high'"),
        ("word1,word2,score\na,b,about 3\na,c,1\na,d,2\n", "line 2: the score"),
        ("a b\n" * 201, "201.*target="),
        (": one\nm n o p q\nm n o p\nm n o p\n", "line 2: the row has 5 cells"),
        ("a b 1\na c 1e999\n", "line 2: the score"),
        ("a b 1\nnew york city 2\na d 2\n", "line 2"),
        ("a,b,1,58\na,c,2,25\n", "choose one with score_column"),
        ("a,b,1\na,c,2,25\na,d,3\n", "line 2"),
        ("<html>\n<body>Not found</body>\n</html>\n", "line 1: expected four words, or two"),
    ],
)
def test_read_dataset_errors_give_line_and_cause(read_content, text, message):
    with pytest.raises(wordvane.FileError, match=message):
        read_content(text)


@pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")
def test_read_dataset_fuzzed_input(read_content):
    rng = np.random.default_rng(0)
    fragments = [
        "a",
        "word1",
        "score",
        "1",
        "2",
        "3",
        "0.5",
        ":",
        '"',
        "#",
        *" \t,;" * 2,
        *"\n" * 3,
    ]
    outcomes = set()
    for _ in range(1500):
        try:
            dataset = read_content("".join(rng.choice(fragments, rng.integers(40))))
        except wordvane.FileError:
            outcomes.add("error")
        else:
            outcomes.add("read")
            assert {len(row) for row in dataset.words} == {4 if dataset.ratings is None else 2}
    assert outcomes == {"error", "read"}


@pytest.mark.parametrize("separator", " \t,")
def test_read_dataset_hashtag_pairs(read_content, separator):
    rows = [["#love", "#hate", "2"], ["#", "@", "5"], ["man", "#men", "9"], ["#a", "b", "1"]]
    text = "# Word 1\tWord 2\tHuman (mean)\n#note\n#three word note\n"
    dataset = read_content(text + "".join(separator.join(row) + "\n" for row in rows))
    assert (dataset.words, dataset.ratings) == ([row[:2] for row in rows], [2, 5, 9, 1])


@pytest.mark.parametrize("unrated_line", ["x,y,", "x,y", "x,y,n/a", "x,y,#VALUE!", "x,y,NaN"])
@pytest.mark.parametrize("line", [1, 3])
def test_read_dataset_skips_unrated_pairs(read_content, unrated_line, line):
    lines = format_pairs("{a},{b},{r}\n").splitlines()
    lines.insert(line - 1, unrated_line)
    with pytest.warns(wordvane.WordvaneWarning, match=f"line {line}: skipped 1 pair"):
        dataset = read_content("\n".join(lines))
    assert (dataset.words, dataset.ratings) == (PAIRS, RATINGS)


@pytest.mark.parametrize("header", ["", "no,word1,word2,score\n"])
def test_read_dataset_skips_empty_numbered_rows(read_content, header):
    dataset = read_content(
        header + format_pairs("{n},{a},{b},{r}\n") + "".join(f"{n},,,\n" for n in range(4, 60))
    )
    assert (dataset.words, dataset.ratings) == (PAIRS, RATINGS)


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        (",type,word1,word2,word3,target\n", "{n},{section},{words}\n"),
        ("", ": {section},{words}\n"),
        ("Word 1,Word 2,Word 3,Word 4,note,kind\n", "{words},x{n}y,{section}\n"),
        ("a,b,c,d,category\n", "{words},{section}\n"),
    ],
)
def test_read_dataset_section_column(read_content, header, pattern):
    rows = [[f"{letter}x{n}y" for letter in "klmn"] for n in range(5)]
    lines = (
        pattern.format(n=n, section=["even", "odd"][n % 2], words=",".join(row))
        for n, row in enumerate(rows)
    )
    dataset = read_content(header + "".join(lines))
    assert dataset.words == rows[::2] + rows[1::2]
    assert dataset.sections == [("even", slice(0, 3)), ("odd", slice(3, 5))]


def test_evaluate_bats_file_and_directory(tmp_path):
    words = ["cat", "cats", "dog", "dogs", "ox", "oxen", "oxes"]
    lemma_features = np.eye(3)[[0, 0, 1, 1, 2, 2, 2]]
    vectors = wordvane.Vectors(words, np.column_stack([lemma_features, [0, 1, 0, 1, 0, -1, 1]]))
    (directory := tmp_path / "BATS" / "1_Inflection").mkdir(parents=True)
    (directory / "I01 [plural].txt").write_bytes(b"cat\tcats\r\ndog\tdogs\r\nox\toxs/oxen/oxes")
    (directory / "I02 [other].txt").write_bytes(b"cat\tcats\nemu\temus\n")
    (directory.parent / "metadata.json").write_bytes(b"{}")
    report = wordvane.evaluate(vectors, directory / "I01 [plural].txt")
    assert report.used == 6 and all(wrong.a == "ox" for wrong in report.wrong)
    sections = wordvane.evaluate(vectors, directory.parent).sections
    assert [(s.name, s.used, s.total, s.correct) for s in sections] == [
        ("I01 [plural]", 6, 6, report.correct),
        ("I02 [other]", 0, 2, 0),
    ]


@pytest.mark.parametrize("words", [["mill", "grind", "old"], ["mill-n", "grind-v", "old-j"]])
def test_evaluate_strips_unknown_pos_tags(tmp_path, words):
    (tmp_path / "men").write_bytes(b"mill-n grind-v 45.0\ngrind-v old-j 9.0\nmill-n old-j 2.0\n")
    vectors = wordvane.Vectors(words, [[1, 0], [1, 0.2], [0, 1]])
    report = wordvane.evaluate(vectors, tmp_path / "men")
    assert (report.used, report.score) == (3, pytest.approx(1))
