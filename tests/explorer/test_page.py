"""End-to-end tests of the page in headless Chromium."""

import csv
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
import pytest
from matplotlib.path import Path

import wordvane

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

# Records the labels of the last frame on the canvas, which has no elements to inspect.
LABEL_RECORDER_SCRIPT = """
const { reset, fillText } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  reset() { window.labels = []; reset.call(this); },
  fillText(text, x, y) {
    if (this.getTransform().e === 0) labels.push([text, x, y, this.measureText(text).width]);
    fillText.call(this, text, x, y);
  },
});"""


@pytest.fixture
def page(chromium):
    """A page that must log no error and send no request to another host."""
    page = chromium.new_page(viewport={"width": 1000, "height": 640}, reduced_motion="reduce")
    page.add_init_script(LABEL_RECORDER_SCRIPT)
    errors, hosts = [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on(
        "console", lambda message: "Security Policy" in message.text and errors.append(message.text)
    )
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield page
    page.close()
    assert (errors, hosts - {None}) == ([], {"127.0.0.1"})


def open_view(page, url, **parameters):
    page.goto(f"{url}#{urlencode(parameters, doseq=True)}")
    page.wait_for_selector("#map[data-words]")
    page.wait_for_selector(".clusters", state="attached")


def get_view_parameters(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).fragment)


def get_drawn_labels(page):
    next_frame = (
        "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
    )
    return page.evaluate(f"{next_frame}.then(() => labels)")


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_neighbors(column, vectors, *terms):
    words = [word.replace("\udce9", r"\xe9") for word, _ in vectors.most_similar(*terms, topn=15)]
    expect(column.locator("bdi")).to_have_text(
        [word.replace(" padded", "␣padded") for word in words]
    )


def capture_download(page, action):
    with page.expect_download() as download:
        action()
    return download.value.path()


def test_labels_do_not_overlap_and_increase_with_zoom(page, url, vectors):
    open_view(page, url)
    expect(page.locator("#map")).to_have_attribute("data-words", str(len(vectors)))
    overview_labels = get_drawn_labels(page)
    open_view(page, url, at="{}_{}_1".format(*wordvane.project(vectors)["word40"]))
    zoomed_labels = get_drawn_labels(page)
    assert (
        len({text for text, *_ in zoomed_labels} - {text for text, *_ in overview_labels})
        > len(overview_labels)
        > 5
    )
    for labels in (overview_labels, zoomed_labels):
        x, y, width = np.array([geometry for _, *geometry in labels]).T[:, :, None]
        assert ((x < (x + width).T) & (x + width > x.T) & (abs(y - y.T) < 12)).sum() == len(labels)


def test_label_click_lists_neighbors_and_adds_history_entry(page, url, vectors):
    open_view(page, url)
    word, x, y, width = next(
        label for label in get_drawn_labels(page) if label[0].startswith("word")
    )
    page.click("#map", position={"x": x + width / 2, "y": y})
    expect_neighbors(page.locator(".neighbors"), vectors, word)
    page.go_back()
    expect(page.locator("#results")).to_be_hidden()


def test_search_autocomplete_and_spelling_suggestion(page, url, vectors):
    open_view(page, url)
    press_keys(page, "/")
    page.keyboard.type("king - man + wom")
    expect(page.get_by_role("option")).to_have_text(["woman"])
    press_keys(page, "ArrowDown", "Enter")
    expect_neighbors(page.locator(".neighbors"), vectors, ["king", "woman"], ["man"])
    page.fill("#query", "woman - mna")
    press_keys(page, "Enter")
    expect(page.locator("#results .error")).to_contain_text("'mna' is not in the vocabulary")
    page.click("#results .chip")
    expect(page.locator("#query")).to_have_value("woman - man")


def test_special_words_are_escaped_and_restored_from_url(page, url, vectors, special_words):
    projection = wordvane.project(vectors)
    for word in special_words:
        open_view(page, url, at="{}_{}_0.01".format(*projection[word]))
        get_drawn_labels(page)
        page.press("#map", "Enter")
        expect_neighbors(page.locator(".neighbors"), vectors, word)
        if word == "caf\udce9":
            page.reload()
        expected_heading = word.replace("\udce9", r"\xe9").replace(" padded", "␣padded")
        expect(page.locator("#results h2")).to_have_text(expected_heading)
        assert page.locator("aside img").count() == 0


def test_lasso_export_reprojection_and_reload(page, url, vectors):
    open_view(page, url)
    page.click("#lasso")
    page.mouse.move(350, 95)
    page.mouse.down()
    for corner in [(940, 95), (640, 320), (670, 570), (350, 570)]:
        page.mouse.move(*corner)
    page.mouse.up()
    polygon = np.array(get_view_parameters(page)["lasso"][0].split("_"), float).reshape(-1, 2)
    inside_mask = Path(polygon).contains_points(wordvane.project(vectors).coordinates)
    words = [word for word, is_inside in zip(vectors.words, inside_mask, strict=True) if is_inside]
    assert 100 < len(words) < len(vectors) - 100

    csv_path = capture_download(page, page.get_by_role("button", name="CSV").click)
    with open(csv_path, encoding="utf-8-sig", newline="") as file:
        assert len(list(csv.reader(file))) == len(words) + 1
    exported = wordvane.load(
        capture_download(page, page.get_by_role("button", name="Save vectors").click)
    )
    assert list(exported.words) == words

    page.get_by_role("button", name="Project again").click()
    expect(page.locator("#map")).to_have_attribute("data-words", str(len(words)))
    page.wait_for_url(lambda current_url: "at=" in current_url)
    fitted_url = page.url
    press_keys(page, "-")
    page.wait_for_url(lambda current_url: current_url != fitted_url)
    page.wait_for_selector(".clusters", state="attached")
    expected_texts = [text for text, *_ in get_drawn_labels(page)][:5]
    page.reload()
    expect(page.locator("#map")).to_have_attribute("data-words", str(len(words)))
    assert [text for text, *_ in get_drawn_labels(page)][:5] == expected_texts
    page.get_by_role("button", name="All words").click()
    expect(page.locator("#map")).to_have_attribute("data-words", str(len(vectors)))


def test_lasso_with_keyboard(page, url, vectors):
    open_view(page, url)
    press_keys(page, "l", "Enter")
    expect(page.locator("#selection h2")).to_have_text(f"{len(vectors):,} words selected")
    press_keys(page, "Escape", "l", "Space", "ArrowRight", "Space", "ArrowUp", "Enter")
    (x0, y0), (x1, y1), (x2, y2) = np.array(
        get_view_parameters(page)["lasso"][0].split("_"), float
    ).reshape(3, 2)
    assert x0 < x1 == x2
    assert y0 == y1 < y2


def test_axis_form_validation_and_reload(page, url):
    open_view(page, url)
    page.get_by_role("button", name="Axes").click()
    expect(page.locator("#map")).to_have_attribute("data-method", "axes")
    assert get_view_parameters(page)["axis"] == ["man", "woman", "poor", "rich"]
    page.get_by_label("Top end").fill("king, qeen")
    press_keys(page, "Enter")
    expect(page.locator("#axes .error")).to_contain_text("did you mean 'queen'")
    page.get_by_label("Top end").fill("king, queen")
    press_keys(page, "Enter")
    page.wait_for_url(lambda current_url: "queen" in current_url)
    expect(page.locator("#axes .error")).to_be_hidden()
    page.reload()
    expect(page.get_by_label("Top end")).to_have_value("king, queen")


def test_open_cluster_and_neighborhood(page, url):
    open_view(page, url)
    word_count = page.locator(".clusters small").first.text_content()
    page.locator(".clusters button").first.click()
    expect(page.locator("#map")).to_have_attribute("data-words", word_count)
    page.fill("#query", "king")
    press_keys(page, "Enter")
    page.get_by_role("button", name="Map the neighborhood").click()
    expect(page.locator("#map")).to_have_attribute("data-words", "301")


def test_neighbors_of_two_models(page, two_model_url, vectors, other_vectors):
    open_view(page, two_model_url, q="king")
    for column, model in enumerate([vectors, other_vectors]):
        expect_neighbors(page.locator(".neighbors").nth(column), model, "king")
    page.fill("#query", "newcomer")
    page.press("#query", "Enter")
    expect(page.locator("#results .error")).to_contain_text("not in the vocabulary")
    expect_neighbors(page.locator(".neighbors"), other_vectors, "newcomer")
    page.get_by_role("button", name="Model 2").click()
    expect(page.locator("#map")).to_have_attribute("data-words", str(len(other_vectors)))


def test_pan_and_zoom_are_anchored_at_pointer(page, url):
    page.emulate_media(reduced_motion="no-preference")
    open_view(page, url, at="0_0_10")
    box = page.locator("#map").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 100, y)
    page.mouse.up()
    page.mouse.wheel(0, -300)
    page.wait_for_url(lambda current_url: not current_url.endswith("_10"))
    center_x, center_y, span = map(float, get_view_parameters(page)["at"][0].split("_"))
    assert span < 10
    assert (center_x * box["height"] / span, center_y) == pytest.approx((-100, 0), abs=1)
    press_keys(page, "+")
    page.wait_for_url(
        lambda current_url: float(current_url.split("_")[-1]) == pytest.approx(span / 2, 1e-3)
    )


@pytest.mark.parametrize("fragment", ["at=x&lasso=1_2&region=%7B&model=9", "region=[{}]&at=0_0_-1"])
def test_malformed_url_falls_back_to_default_map(page, url, vectors, fragment):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{url}#{fragment}")
    expect(page.locator("#map")).to_have_attribute("data-words", str(len(vectors)))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
