import io
import os
import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image

import wordvane

FILE_SIGNATURES = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF", "html": b"<!doctype html>"}


@pytest.fixture
def projection(vectors):
    return wordvane.project(vectors, vectors.words[:8])


def read_svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def test_plot_is_reproducible_across_processes_without_pyplot(tmp_path):
    script = (
        "import sys, wordvane\n"
        "p = wordvane.project([[0, 1, 2], [1, 0, 5], [3, 3, 1]], ['a', 'β', 'c'])\n"
        "for kind in ('png', 'svg', 'pdf', 'html'):\n"
        "    wordvane.plot(p, f'{sys.argv[1]}.{kind}', groups={'x': {'a', 'c'}})\n"
        "assert 'matplotlib.pyplot' not in sys.modules\n"
    )
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed, "SOURCE_DATE_EPOCH": seed}
        command = [sys.executable, "-c", script.replace("β", "\\u03b2"), tmp_path / seed]
        subprocess.run(command, env=environment, check=True)
    for extension, signature in FILE_SIGNATURES.items():
        first, second = ((tmp_path / f"{seed}.{extension}").read_bytes() for seed in "12")
        assert first.startswith(signature)
        assert first == second


def test_plot_isolates_rc_params(projection, tmp_path):
    wordvane.plot(projection, tmp_path / "plain.svg")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        before = dict.copy(matplotlib.rcParams)
        wordvane.plot(projection, tmp_path / "styled.svg")
        assert dict.copy(matplotlib.rcParams) == before
    assert (tmp_path / "plain.svg").read_bytes() == (tmp_path / "styled.svg").read_bytes()


def test_plot_is_thread_safe(projection, tmp_path):
    before, paths = dict.copy(matplotlib.rcParams), [tmp_path / f"{i}.svg" for i in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: wordvane.plot(projection, path), paths))
    assert len({path.read_bytes() for path in paths}) == 1
    assert dict.copy(matplotlib.rcParams) == before


def test_plot_keeps_style_of_given_axes(projection, tmp_path):
    with matplotlib.rc_context({"text.color": "white"}):
        left, right = Figure().subplots(1, 2)
        assert wordvane.plot(projection, ax=right) is right
    assert not left.texts
    assert matplotlib.colors.same_color(right.texts[0].get_color(), "white")
    left.set_title("mine")
    wordvane.save_figure(right, tmp_path / "both.svg")
    assert {"mine", *projection.words} <= set(read_svg_texts(tmp_path / "both.svg"))


def test_svg_labels_are_literal(make_projection, special_labels, tmp_path):
    points = np.random.default_rng(0).normal(size=(len(special_labels), 2))
    groups = {word: [word] for word in special_labels}
    wordvane.plot(
        make_projection(special_labels, points),
        tmp_path / "a.svg",
        groups=groups,
        title="$a$ <i>\0",
    )
    texts = read_svg_texts(tmp_path / "a.svg")
    assert {label: texts.count(label) for label in special_labels.values()} == dict.fromkeys(
        special_labels.values(), 2
    )  # once as a point label and once in the legend
    assert r"$a$ <i>\x00" in texts


def test_svg_axis_and_heatmap_labels_are_literal(special_labels, tmp_path):
    vectors = wordvane.Vectors(
        special_labels, np.random.default_rng(0).normal(size=(len(special_labels), 4))
    )
    wordvane.plot_heatmap(vectors, path=tmp_path / "heat.svg")
    assert set(special_labels.values()) <= set(read_svg_texts(tmp_path / "heat.svg"))
    wordvane.plot(wordvane.project(vectors, axes=[("$x$", "\0")]), tmp_path / "axis.svg")
    assert r"$x$ → \x00" in read_svg_texts(tmp_path / "axis.svg")


@pytest.mark.filterwarnings("ignore:no installed font")
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_pdf_text_is_searchable(make_projection, special_labels, tmp_path):
    points = np.random.default_rng(0).normal(size=(len(special_labels), 2))
    wordvane.plot(make_projection(special_labels, points), tmp_path / "a.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"], encoding="utf-8")
    assert {"$x$", "</script>", r"caf\xe9"} <= set(text.split())


@pytest.mark.parametrize(("word", "font"), [("東京", "CJK"), ("नमस्ते", "Devanagari")])
def test_font_fallback_for_non_latin_scripts(make_projection, word, font):
    if not any(font in name for name in font_manager.get_font_names()):
        pytest.skip(f"needs a {font} font")
    ax = wordvane.plot(make_projection([word], [[0, 0]]))
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing glyph
        ax.figure.savefig(io.BytesIO())
    assert font in ax.texts[0].get_fontfamily()[-1]


def test_missing_glyphs_warn_once(make_projection, tmp_path):
    with pytest.warns(wordvane.WordvaneWarning, match="no installed font") as records:
        wordvane.plot(make_projection(["\U0010fff0", "\U0010fff1"], np.eye(2)), tmp_path / "a.png")
    assert len(records) == 1


def test_failed_write_keeps_existing_file(projection, tmp_path, monkeypatch):
    def raise_disk_full(figure, file, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "a.png").write_bytes(b"old")
    monkeypatch.setattr(Figure, "savefig", raise_disk_full)
    with pytest.raises(wordvane.FileError, match="No space"):
        wordvane.plot(projection, tmp_path / "a.png")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_notebook_displays_png_or_html(projection, tmp_path):
    data, _ = wordvane.plot(projection)._repr_mimebundle_(include=None, exclude=None)
    assert len(Image.open(io.BytesIO(data["image/png"])).getcolors(10**6)) > 10
    data, _ = wordvane.plot(projection, tmp_path / "a.HTML")._repr_mimebundle_()
    assert data["text/html"].startswith('<iframe srcdoc="&lt;!doctype html')


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "words.gif"}, "path must end in .png.* 'words.gif'"),
        ({"path": "words"}, "must end in .png"),
        ({"path": ["king"]}, "must end in .png"),
        ({"path": "nowhere/words.png"}, "does not exist"),
        ({"ax": "left"}, "ax must .* got str"),
        ({"groups": ["a"] * 8}, "dict\\(zip"),
        ({"groups": {"a": ["king"], "b": ["king"]}}, "'king' in both 'a' and 'b'"),
        ({"groups": {"a": ["nobody"]}}, "groups .*nobody"),
        ({"groups": {i: ["king"] for i in range(57)}}, "groups has 57 .* 56"),
    ],
)
def test_plot_rejects_invalid_arguments(projection, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(wordvane.WordvaneError, match=message):
        wordvane.plot(projection, **options)
    assert not list(tmp_path.iterdir())


def test_plot_rejects_wrong_projection_or_axes(vectors):
    with pytest.raises(wordvane.SettingError, match=r"wordvane\.project"):
        wordvane.plot(vectors)
    with pytest.raises(wordvane.SettingError, match="3d"):
        wordvane.plot(wordvane.project(vectors, dimensions=3), ax=Figure().add_subplot())
