"""End-to-end tests of the page's layout, concurrency and errors, in Chromium and Firefox."""

import io
import json

import numpy as np
import pytest
from matplotlib.image import imread

import wordvane
from tests.explorer.servers import start_explorer

AXIS_POLES = ["king", "queen", "poor", "rich"]


def test_small_viewport_scrolls_results_to_top(driver, url):
    driver.open_view(url, (360, 640), q="poor")
    driver.assert_text(".neighbors")
    driver.evaluate("document.querySelector('#panel').scrollTop = 150")
    driver.submit_text("#query", "king - man + woman")
    driver.assert_text("#results h2", "woman")
    first_item, panel = driver.get_bounding_box(".neighbors li"), driver.get_bounding_box("#panel")
    assert driver.get_texts(".neighbors bdi")[0] == "queen"
    assert panel["top"] < first_item["top"] < first_item["bottom"] < panel["bottom"] <= 640
    driver.resize_viewport(667, 375)
    driver.wait_until("innerWidth == 667")
    for box in map(driver.get_bounding_box, ["#panel", "#map"]):
        assert min(box["height"], box["width"]) > 200
        assert box["bottom"] < 376


def test_axes_persist_across_methods_and_invalid_input(driver, url, vectors):
    driver.open_view(url, method="axes", axis=AXIS_POLES)
    driver.click("#methods [value=pca]")
    driver.wait_for_map("method", "pca")
    driver.submit_text("#query", "man")
    driver.assert_text("#results h2", "man")
    driver.evaluate("history.back()")
    driver.wait_until("document.querySelector('#results').hidden")
    driver.click("#methods [value=axes]")
    driver.wait_for_map("method", "axes")
    assert driver.get_view_parameters()["axis"] == AXIS_POLES

    driver.submit_text("[aria-label='Top end']", "rcih")
    driver.assert_text("[aria-label='Top end'] ~ .error", "did you mean 'rich'")
    driver.submit_text("#query", "woman")
    driver.assert_text("#coordinates", "woman")
    x, y = wordvane.project(vectors, axes=[AXIS_POLES[:2], AXIS_POLES[2:]])["woman"]
    actual = [float(text.replace("−", "-")) for text in driver.get_texts("#coordinates b")]
    assert actual == pytest.approx([x, y], abs=6e-4)
    assert driver.get_view_parameters()["axis"] == AXIS_POLES
    ticks = {item["text"] for item in driver.evaluate("frameTexts") if item["text"][-1].isdigit()}
    assert any(tick.lstrip("−").replace(".", "").isdigit() for tick in ticks)


def test_axis_caption_order_with_right_to_left_poles(driver):
    words = ["رجل", "امرأة", "فقير", "غني"]
    with start_explorer(wordvane.Vectors(words, np.eye(4))) as explorer:
        driver.open_view(explorer.url, method="axes", axis=words)
        caption = driver.wait_until("frameTexts.find(({ text }) => text.includes('→'))")["text"]
    # The canvas and the DOM order text alike, and only the DOM exposes character positions.
    left, right = driver.evaluate(f"""(() => {{
        const node = document.body.appendChild(document.createTextNode({caption!r}));
        return {words[:2]}.map((word) => {{
            const range = new Range(), start = node.data.indexOf(word);
            range.setStart(node, start), range.setEnd(node, start + word.length);
            return range.getBoundingClientRect().x;
        }});
    }})()""")
    assert left < right


def test_model_switch_is_reverted_on_map_error(driver, two_model_url):
    driver.open_view(two_model_url, method="axes", axis=["word900", *AXIS_POLES[1:]])
    driver.click("#models [value='1']")
    driver.assert_text("#notification", "'word900' is not in the vocabulary")
    assert driver.get_texts("#models [aria-pressed=true]") == ["Model 1"]
    assert "model" not in driver.get_view_parameters()
    driver.click("#lasso")
    driver.press_keys("Enter")
    driver.assert_text("#selection h2", "words selected")


def test_view_and_selection_persist_during_slow_projection(driver, vectors, slow_tsne):
    with start_explorer(vectors) as explorer:
        driver.open_view(explorer.url, at="1_1_9")
        driver.click("#methods [value=pca]")
        driver.click("#methods [value=tsne]")
        driver.assert_text("#progress", "t-SNE")
        driver.click("#progress button")
        driver.assert_text("#methods [aria-pressed=true]", "PCA")
        assert driver.get_view_parameters() == {"at": ["1_1_9"]}

        driver.click("#methods [value=tsne]")
        driver.assert_text("#progress", "t-SNE")
        driver.click("#lasso")
        driver.send_pointer_actions((400, 100), "down", (750, 100), (750, 500), (400, 500), "up")
        driver.assert_text("#selection h2", "words selected")
        word_count = int(driver.get_texts("#selection h2")[0].split()[0].replace(",", ""))
        assert 10 < word_count < len(vectors)
        slow_tsne.set()
        driver.wait_for_map("method", "tsne")
        driver.assert_text("#selection h2", f"{word_count:,} words")
        driver.click("#selection .primary", click_count=2)
        driver.wait_for_map("words", word_count)
        assert driver.get_texts("#breadcrumbs button, #breadcrumbs span") == [
            "All words",
            "Selection",
        ]


def test_dense_neighbors_are_labeled_and_legend_names_cluster(driver, vectors, slow_tsne):
    slow_tsne.set()
    with start_explorer(vectors) as explorer:
        driver.open_view(explorer.url, method="tsne", q="word7", at="0_0_1e7")
        expected_words = [word for word, _ in vectors.most_similar("word7", topn=15)]
        driver.wait_until(
            f"{expected_words}.every((word) => frameTexts.some(({{ text }}) => text == word))"
        )
        name = driver.get_texts("#legend-entries button span")[0]
        driver.click("#legend-entries button")
        driver.assert_text("#breadcrumbs span", name)


def test_png_export_resolution_and_font_size(driver, url):
    driver.open_view(url, (1920, 1080))
    driver.click("#theme")
    driver.evaluate("fontSizesByText.clear()")
    driver.click("#save")
    image = imread(io.BytesIO(driver.wait_for_download()))[..., :3]
    driver.click("#theme")
    assert image.shape[1] == 2400
    assert np.median(image) == 1
    assert (np.ptp(image, axis=2) > 0.2).sum() > 40_000  # far more than the labeled points
    font_sizes = dict(driver.evaluate("[...fontSizesByText]"))
    assert font_sizes["Clusters:"] / 2400 * 6.5 * 72 > 7.5  # points, at 6.5 inches wide
    assert sum("\u2068" in text for text in font_sizes) == len(
        driver.get_texts("#legend-entries button")
    )


def test_autocomplete_at_caret_and_tab_order(driver, url):
    driver.open_view(url, q="g - man + woman")
    driver.evaluate("document.querySelector('#query').focus()")
    driver.press_keys("Home", *"kin")
    driver.assert_text("[role=option]", "Kingston")
    driver.press_keys("ArrowDown", "Enter")
    driver.assert_text(".neighbors", "queen")
    assert driver.get_view_parameters()["q"] == ["king - man + woman"]
    driver.press_keys("Tab")
    assert driver.evaluate("document.activeElement.title") == "queen"


def test_oov_word_is_marked_and_not_compared(driver, subword_vectors):
    with_word = wordvane.Vectors(["wnew", *subword_vectors.words[1:]], subword_vectors.matrix)
    with start_explorer(subword_vectors, with_word) as explorer:
        driver.open_view(explorer.url, q="wnew")
        driver.assert_text("#results .warning", "n-grams")
        assert driver.get_texts("#results h2") == ["wnew*"]
        assert "both models" not in driver.get_texts("#results")[0]
        driver.click("#results .primary")
        driver.wait_until("frameTexts.some(({ text }) => text == 'wnew*')")


def test_png_export_labels_every_word_or_counts_the_omitted(driver):
    for word_count, expects_all in ((301, False), (100, True)):
        words = [f"word{index}" for index in range(word_count)]
        matrix = np.random.default_rng(0).uniform(size=(word_count, 2))
        with start_explorer(wordvane.Vectors(words, matrix)) as explorer:
            driver.open_view(explorer.url)
            driver.click("#save")
            driver.wait_for_download()
        # The image has a higher resolution than the screen, which tells their labels apart.
        texts = {text for text, size in driver.evaluate("[...fontSizesByText]") if size > 30}
        omitted_count = len(set(words) - texts)
        assert (omitted_count == 0) == expects_all
        notes = [text for text in texts if "no label" in text]
        expected_note = f"{omitted_count} of {word_count} words in view have no label."
        assert notes == ([] if expects_all else [expected_note])


def test_phone_layout_covers_no_part_of_the_map(driver, url):
    region = [{"method": "pca", "near": "king"}, *[{"method": "pca", "cluster": 0}] * 2]
    poles = ["king, man, kingdom", "queen, woman, Kingston", "poor, e-mail", "rich, c++"]
    for parameters, selector in (
        ({"q": "woman"}, "#coordinates b"),
        ({"region": json.dumps(region)}, "#breadcrumbs span"),
    ):
        driver.open_view(url, (360, 640), method="axes", axis=poles, **parameters)
        box, map_box = driver.get_bounding_box(selector), driver.get_bounding_box("#map")
        assert box["bottom"] <= map_box["top"]
        assert 0 <= box["left"] < box["right"] <= 360.5
        assert map_box["height"] > 120


def test_two_models_show_the_warnings_of_compare(driver, vectors, tiny_vectors):
    with pytest.warns(wordvane.WordvaneWarning) as records:
        wordvane.compare(vectors, tiny_vectors)
    with start_explorer(vectors, tiny_vectors) as explorer:
        driver.open_view(explorer.url, q="king")
        for record in records:
            driver.assert_text("#load-warnings", str(record.message))
