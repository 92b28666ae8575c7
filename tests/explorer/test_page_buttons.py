"""Presses every kind of button in Chromium and Firefox, and fails if one appears unpressed."""

from urllib.parse import urlsplit

import pytest

from tests.explorer.servers import parse_csv, start_explorer, wait_until

# Buttons that differ only in their word, document or row are of one kind.
GET_KIND_SCRIPT = """(button) => {
  const container = button.parentNode.closest("[id]").id;
  if (button.matches("li > button, .chip, .source")) {
    return `${container} item ${button.closest("ol, ul, .matches")?.className ?? ""}`;
  }
  return `${container} ${button.id || button.value || button.ariaLabel || button.textContent}`;
}"""
FILE_SIGNATURES = {"csv": b",low,high,", "pdf": b"%PDF", "png": b"\x89PNG", "svg": b"<svg"}


class ButtonRecorder:
    """Presses buttons, and records the kinds that were visible and that were pressed."""

    def __init__(self, driver):
        self.visible_kinds, self.pressed_kinds = set(), set()
        self._driver = driver

    def press(self, selector):
        driver, element = self._driver, f"document.querySelector({selector!r})"
        driver.wait_until(f"{element}?.checkVisibility()")
        buttons = "[...document.querySelectorAll('button, summary')]"
        visible_buttons = f"{buttons}.filter((button) => button.checkVisibility())"
        self.visible_kinds.update(driver.evaluate(f"{visible_buttons}.map({GET_KIND_SCRIPT})"))
        self.pressed_kinds.add(driver.evaluate(f"({GET_KIND_SCRIPT})({element})"))
        driver.click(selector)


def press_map_buttons(driver, press, vectors, slow_tsne):
    def get_span():
        return float(driver.get_view_parameters().get("at", ["0"])[0].split("_")[-1])

    press("#help")
    press("#help-dialog button")
    driver.wait_until("!document.querySelector('#help-dialog').open")
    press("#theme")
    driver.wait_until("document.documentElement.dataset.theme")
    press("#save")
    assert driver.wait_for_download().startswith(FILE_SIGNATURES["png"])
    wait_until(get_span)
    fitted_span = get_span()
    for selector, ratio in (("#zoom-in", 0.5), ("#fit", 1), ("#zoom-out", 2), ("#fit", 1)):
        press(selector)
        wait_until(lambda ratio=ratio: get_span() == pytest.approx(ratio * fitted_span, 0.01))

    press("#methods [value=tsne]")
    press("#progress button")
    driver.assert_text("#methods [aria-pressed=true]", "PCA")
    slow_tsne.set()
    for method in ("umap", "axes"):
        press(f"#methods [value={method}]")
        driver.wait_for_map("method", method)
    driver.evaluate("document.querySelector('#axes input').value = 'king'")
    press("#axes button")
    driver.wait_until("location.hash.includes('axis=king')")
    press("#methods [value=pca]")
    driver.wait_for_map("method", "pca")

    press("#overview .chip")
    press("#results .secondary")
    driver.wait_until("document.querySelector('.neighbors').children.length == 100")
    press(".neighbors button")
    driver.assert_text("#results h2", "queen")
    driver.submit_text("#query", "kign")
    press("#results .chip")
    press("#results .primary")
    driver.wait_for_map("words", 301)
    press("#results .icon")
    driver.assert_text("#overview", "301 of")

    press("#lasso")
    driver.press_keys("Enter")
    press("#selection .secondary")
    word_count = len(parse_csv(driver.wait_for_download()))
    press("#selection .secondary + .secondary")
    assert b"__metadata__" in driver.wait_for_download()
    press("#selection .chip")
    driver.assert_text("#results h2")
    press("#selection .primary")
    driver.assert_text("#breadcrumbs span", "Selection")
    driver.wait_for_map("words", word_count)
    press("#breadcrumbs button:nth-of-type(2)")
    driver.assert_text("#breadcrumbs span", "Near")
    press("#lasso")
    driver.press_keys("Enter")
    press("#selection .icon")
    driver.wait_until("document.querySelector('#selection').hidden")
    press("#breadcrumbs button")
    driver.wait_for_map("words", len(vectors))
    press("#legend-entries button")
    driver.assert_text("#breadcrumbs span")
    press("#breadcrumbs button")
    driver.wait_for_map("words", len(vectors))
    press("#models [value='1']")
    driver.wait_until("location.hash.includes('model=1')")
    press("#models [value='0']")
    driver.wait_for_map("words", len(vectors))
    press("#load-warnings summary")
    driver.wait_until("!document.querySelector('#load-warnings').open")


def press_export_buttons(driver, press, container, command):
    for extension, signature in FILE_SIGNATURES.items():
        press(f"{container} [value={extension}]")
        assert signature in driver.wait_for_download()[:500]
    press(f"{container} .exports summary")
    press(f"{container} .exports details button")
    driver.wait_until(f"window.copiedText?.startsWith('wordvane {command} ')")
    driver.assert_text(f"{container} .exports details button", "Copied")
    press(f"{container} .exports summary")


def press_corpus_buttons(driver, press, survey_path, slow_contrast):
    driver.choose_file(survey_path.name, survey_path.read_bytes())
    driver.assert_text("#preview .primary")
    driver.wait_for_reload(lambda: press("#preview .primary"))
    driver.assert_text("#overview", "40 documents")
    press("#open")
    press("#leave-start")
    press("#models [value=documents]")
    driver.wait_for_map("words", 40)

    driver.select_option("#contrast-form [name=by]", "tags")
    driver.assert_text("#keyness-results .keywords")
    press("#contrast-results .progress-row button")
    slow_contrast.may_finish.set()
    press("#contrast-results button")
    press("#contrast-results .more")
    driver.wait_until("document.querySelectorAll('.effects li').length > 30")
    for container, command in (
        ("#keyness-results", "compute-keyness"),
        ("#contrast-results", "contrast"),
    ):
        press(f"{container} summary")
        driver.assert_text(f"{container} details p", "Click")
        press_export_buttons(driver, press, container, command)

    press(".keywords button")
    driver.assert_text(".values td", "tax")
    press_export_buttons(driver, press, "#analysis-result", "compute-frequencies")
    press(".effects button")
    driver.assert_text(".significance", "chance")
    press("#tabs > button")
    assert driver.get_bounding_box("#analysis")["top"] < 100
    press("#tabs > button")
    driver.submit_text("#query", "ban*")
    press(".matches .chip")
    driver.assert_text("#tabs h2", "bank")
    driver.assert_text(".significance", "bank")
    driver.evaluate("document.querySelector('[name=measure]').value = 'river0 -> money0'")
    press(".measure button")
    driver.assert_text(".summary", "bank by tags")
    press("#tabs [value=senses]")
    driver.assert_text(".card small", "%")
    press(".card .chip")
    driver.wait_until("!location.hash.includes('q=bank')")
    press("#tabs [value=frequency]")
    driver.assert_text(".values")
    press("#tabs [value=sentences]")
    press("#analysis-result > button")
    press(".sentences tr:nth-child(60) button")
    driver.assert_text(".document-text mark")
    press("#tabs .icon")
    driver.submit_text("#query", "bank")
    press("#tabs [value=groups]")
    driver.assert_text(".significance", "bank")
    press(".snippets button")
    driver.assert_text(".document-text mark", "bank")
    press("#results .icon")

    press("#score")
    driver.press_keys(*"river0:money0")
    press(".measure button")
    driver.assert_text(".summary", "by tags")
    press(".ends .more")
    driver.wait_until("document.querySelector('.ranked-documents').children.length == 20")
    for selector in (".ranked-documents button", ".passages button"):
        press(selector)
        driver.assert_text(".document-text")
        press("#tabs .icon")
    press("#tabs .icon")
    driver.wait_until("document.querySelector('#analysis').hidden")


def test_every_button(driver, vectors, tiny_vectors, survey_path, slow_tsne, slow_contrast):
    recorder = ButtonRecorder(driver)
    with start_explorer(vectors, tiny_vectors) as explorer:
        driver.open_view(explorer.url, (1300, 800))
        press_map_buttons(driver, recorder.press, vectors, slow_tsne)
    with start_explorer(port=urlsplit(explorer.url).port):
        recorder.press("#methods [value=tsne]")
        driver.wait_for_reload(lambda: recorder.press("#restart-dialog button"))
        press_corpus_buttons(driver, recorder.press, survey_path, slow_contrast)
    # These cancel through the same function as the pressed ones, and appear only on a slow machine.
    transient_kinds = {
        f"{name} Cancel" for name in ("analysis-result", "keyness-results", "start-status")
    }
    assert recorder.visible_kinds - recorder.pressed_kinds - transient_kinds == set()
