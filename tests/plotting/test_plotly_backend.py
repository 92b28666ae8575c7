"""Browser tests of the HTML figures."""

import re
import shutil
from itertools import combinations

import numpy as np
import pytest

import wordvane
from tests.explorer.sample_corpus import MARKUP, generate_speeches
from wordvane.plotting.chart_specs import Series, SeriesChart
from wordvane.plotting.plotly_backend import render_html

CHROMIUM_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
]
GET_BOXES_SCRIPT = """selector => [...document.querySelectorAll(selector)].map(text => {
    const box = text.getBoundingClientRect();
    return [text.textContent, [box.left, box.top, box.right, box.bottom]];
})"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (executable := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


@pytest.fixture
def open_figure(browser, tmp_path):
    """A function that plots and opens a figure, which must cause no errors or other requests."""
    page = browser.new_page(viewport={"width": 1000, "height": 700}, offline=True)
    path, errors = tmp_path / "figure.html", []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: request.url == path.as_uri() or errors.append(request.url))

    def plot_and_open(plot_function, *arguments, **options):
        plot_function(*arguments, path=path, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("#words text, .xtick text", state="attached")
        return page

    yield plot_and_open
    page.close()
    assert errors == []


def assert_labels_disjoint(page, selector="#words text"):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    boxes = page.evaluate(GET_BOXES_SCRIPT, selector)
    for (first_text, a), (second_text, b) in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (
            first_text,
            second_text,
        )
    return dict(boxes)


def test_html_labels_are_literal_and_disjoint(open_figure, make_projection, special_labels):
    points = np.zeros((len(special_labels), 2))
    groups = {word: [word] for word in special_labels}
    page = open_figure(
        wordvane.plot, make_projection(special_labels, points), groups=groups, title="</h1>$plot"
    )
    assert set(assert_labels_disjoint(page)) == set(special_labels.values())
    assert page.locator(".legendtext").all_text_contents() == list(special_labels.values())
    assert page.text_content("h1") == "</h1>$plot"


def test_html_hover_shows_word_and_legend_toggles_group(open_figure, make_projection):
    groups = {"one": ["<b>%{x}"], "two": ["b", "c"]}
    page = open_figure(
        wordvane.plot,
        make_projection(["<b>%{x}", "b", "c"], [[0, 0], [1, 1], [2, 0]]),
        groups=groups,
    )
    dot = page.locator(".scatterlayer .point").first.bounding_box()
    assert 0 < assert_labels_disjoint(page)["<b>%{x}"][0] - dot["x"] < 20
    page.mouse.move(dot["x"] + 4, dot["y"] + 4)
    assert page.text_content("#tip") == "<b>%{x}"
    page.locator(".legendtoggle").last.click()
    page.wait_for_function("document.querySelectorAll('#words text').length == 1")


def test_html_zoom_adds_labels(open_figure, make_projection):
    points = np.random.default_rng(0).normal(size=(3_000, 2))
    page = open_figure(wordvane.plot, make_projection([f"w{i}" for i in range(3_000)], points))
    central = {f"w{i}" for i in np.flatnonzero(np.abs(points).max(axis=1) < 0.1)}
    assert not central <= set(assert_labels_disjoint(page))
    page.evaluate("Plotly.relayout('plot', {'xaxis.range': [-.2, .2], 'yaxis.range': [-.14, .14]})")
    assert central <= set(assert_labels_disjoint(page))


def test_html_labels_follow_3d_rotation(open_figure, make_projection):
    words = ["east", "north", "up", "west", "south", "down"]
    page = open_figure(wordvane.plot, make_projection(words, np.vstack([np.eye(3), -np.eye(3)])))
    assert set(assert_labels_disjoint(page)) == set(words)
    for eye_y, (left, right) in {-2: ("west", "east"), 2: ("east", "west")}.items():
        page.evaluate(
            f"Plotly.relayout('plot', {{'scene.camera.eye': {{x: 0, y: {eye_y}, z: 0}}}})"
        )
        page.wait_for_function(
            f"({GET_BOXES_SCRIPT})('#words text')"
            f".sort((a, b) => a[1][0] - b[1][0])[0][0] == '{left}'"
        )
        boxes = assert_labels_disjoint(page)
        assert boxes[left][0] < boxes["up"][0] < boxes[right][0]
        assert boxes["up"][1] < boxes[left][1] < boxes["down"][1]


def test_html_shows_arrows_and_missing_words(open_figure, vectors):
    pairs = [("man", "woman"), ("king", "queen"), ("oil", "<i>")]
    with pytest.warns(wordvane.WordvaneWarning):
        page = open_figure(wordvane.plot_analogies, vectors, pairs)
    assert page.locator("#words path").count() == 2
    assert page.text_content("p").endswith("\nNot in the vocabulary: <i>")


def test_html_heatmap_labels_every_row(open_figure, special_labels):
    vectors = wordvane.Vectors(
        special_labels, np.random.default_rng(0).normal(size=(len(special_labels), 4))
    )
    page = open_figure(wordvane.plot_heatmap, vectors)
    for coordinate, ticks in enumerate([".xtick text", ".ytick text"]):
        boxes = assert_labels_disjoint(page, ticks)
        assert sorted(boxes, key=lambda text: boxes[text][coordinate]) == list(
            special_labels.values()
        )


def test_html_large_heatmap_fits_viewport_and_zooms(open_figure):
    vectors = wordvane.Vectors(map(str, range(100, 200)), np.eye(100))
    page = open_figure(wordvane.plot_heatmap, vectors)
    assert page.evaluate("document.querySelector('main').scrollHeight") <= 700
    before = assert_labels_disjoint(page, ".ytick text")
    assert not {"149", "150"} <= set(before)
    page.mouse.move(500, 330)
    for _ in range(12):
        page.mouse.wheel(0, -100)
    ticks = "[...document.querySelectorAll('.ytick text')].map((tick) => tick.textContent)"
    page.wait_for_function(f"['149', '150'].every((name) => {ticks}.includes(name))")


def test_html_shows_bands_and_error_bars(open_figure):
    corpus = wordvane.read_corpus(list(generate_speeches()), column="text")
    vectors = wordvane.train(corpus, "svd", dimensions=8)
    trend = wordvane.trend(corpus, "bank", "year", ("early", "river0"), bins=10, vectors=vectors)
    page = open_figure(wordvane.plot_trend, trend)
    assert page.locator(".js-fill").count() == 1
    assert page.locator(".scatterlayer .point").count() == 4
    page = open_figure(
        wordvane.plot_senses, wordvane.senses(corpus, "bank", 2, "party", vectors=vectors)
    )
    assert page.locator(".errorbar").count() == 4
    labels = page.locator(".ytick text").all_text_contents()
    assert MARKUP in [label.partition(" (n = ")[0] for label in labels]


def test_html_shows_bars(open_figure, vectors):
    page = open_figure(wordvane.plot_variance, vectors)
    assert page.locator(".barlayer .point").count() == 8
    answer = vectors.analogy("man", "woman", "king")[0].word
    report = wordvane.evaluate(vectors, [("man", "woman", "king", answer)])
    page = open_figure(wordvane.plot_sections, {"<a>": report, "b": report})
    assert page.locator(".bartext").all_text_contents() == ["100% of 1"] * 2
    assert page.locator(".legendtext").all_text_contents() == ["<a>", "b"]


@pytest.mark.parametrize(
    "name", ["government, administration, congress, legislation", "語" * 50], ids=["latin", "han"]
)
def test_html_long_legend_is_not_clipped(open_figure, make_projection, name):
    projection = make_projection(["a", "b"], [[0, 0], [1, 1]])
    page = open_figure(wordvane.plot, projection, groups={name: ["a"], "W" * 25: ["b"]})
    legend_boxes = assert_labels_disjoint(page, ".legendtext")
    assert list(legend_boxes) == [name, "W" * 25]
    plot_area = page.locator(".nsewdrag").bounding_box()
    for left, _, right, _ in legend_boxes.values():
        assert plot_area["x"] + plot_area["width"] < left < right <= page.viewport_size["width"]


def test_html_hover_rounds_values(open_figure):
    series = Series(
        name="a name of over fifteen characters",
        values=np.array([0.12345678]),
        intervals=np.array([[0.01234567], [0.34567891]]),
        mark="dot",
    )
    chart = SeriesChart(
        title=None, positions=["row"], series=[series] * 2, value_label="", value_limits=(0, 1)
    )
    page = open_figure(lambda path: path.write_text(render_html(chart), encoding="utf-8"))
    page.evaluate("Plotly.Fx.hover('plot', [{curveNumber: 0, pointNumber: 0}])")
    text = page.text_content(".hovertext")
    assert re.findall(r"\d\.\d+", text) == ["0.123", "0.222", "0.111"]
    assert series.name in text
