"""End-to-end tests of restarts, cancellation and stale URLs, in Chromium and Firefox."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from tests.explorer.servers import create_client, post_json, start_explorer, wait_until


def test_stop_during_projection_is_reported(driver, vectors, slow_tsne):
    with start_explorer(vectors) as explorer:
        driver.open_view(explorer.url)
        driver.click("#methods [value=tsne]")
        driver.assert_text("#progress small", "t-SNE")
    driver.assert_text("#notification", "The explorer has stopped")


def test_restart_with_another_model_drops_the_stale_cluster(driver, vectors, other_vectors):
    with start_explorer(vectors) as explorer:
        driver.open_view(explorer.url)
        driver.click("#legend-entries li:last-child button")
        driver.assert_text("#breadcrumbs span")
        driver.assert_text("#legend-entries button")
    with start_explorer(other_vectors, port=urlsplit(explorer.url).port):
        driver.click("#legend-entries button")
        driver.assert_text("#restart-dialog", "restarted")
        driver.wait_for_reload(lambda: driver.click("#restart-dialog button"))
        driver.assert_text("#notification", "not in this model")
        driver.wait_for_map("words", len(other_vectors))
        assert driver.get_texts("#breadcrumbs *") == []
        driver.click("#methods [value=axes]")
        driver.wait_for_map("method", "axes")
        assert driver.get_texts("#notification") == [""]


def test_back_while_stopped_keeps_the_history_entry(driver, vectors):
    poles = ["king", "queen", "poor", "rich"]
    with start_explorer(vectors) as explorer:
        driver.open_view(explorer.url, method="axes", axis=poles)
        driver.click("#methods [value=pca]")
        driver.wait_for_map("method", "pca")
        # Reloading empties the page's cache of maps.
        driver.wait_for_reload(lambda: driver.evaluate("setTimeout(() => location.reload())"))
        driver.wait_for_map("method", "pca")
    driver.evaluate("history.back()")
    driver.assert_text("#notification", "The explorer has stopped")
    driver.click("#zoom-in")
    driver.evaluate("setTimeout(() => (window.isCameraSaved = true), 400)")
    driver.wait_until("window.isCameraSaved")
    assert driver.get_view_parameters()["method"] == ["axes"]


def test_search_during_restore_moves_to_the_new_word(driver, vectors, slow_tsne):
    with start_explorer(vectors) as explorer:
        driver.navigate("about:blank")
        driver.navigate(f"{explorer.url}#method=tsne&q=king&at=1e12_1e12_1")
        driver.assert_text("#progress small", "t-SNE")
        driver.submit_text("#query", "word7")
        assert driver.get_view_parameters()["method"] == ["tsne"]
        slow_tsne.set()
        driver.wait_until("window.frameTexts?.some(({ text }) => text == 'word7')")


def test_unknown_fields_in_the_url_are_ignored(driver, url, corpus_url):
    for address in (url, corpus_url):
        driver.open_view(address, colour="x", by="x", control="x")
        assert driver.get_texts("#legend-entries .muted") == ["Clusters"]
        assert driver.get_texts(".error") == []


def test_contrast_is_shared_between_tabs_and_reloads(driver, speeches_path, slow_contrast):
    with (
        start_explorer(corpus=speeches_path, column="text") as explorer,
        create_client(explorer.url) as other_tab,
        ThreadPoolExecutor(1) as pool,
    ):
        driver.open_view(explorer.url, by="year")
        driver.assert_text("#contrast-results", "Blocked")
        driver.wait_for_reload(lambda: driver.evaluate("setTimeout(() => location.reload())"))
        driver.assert_text("#contrast-results", "Blocked")
        assert slow_contrast.started == ["year"]

        other_response = pool.submit(post_json, other_tab, "contrast", by="year", controls=[])
        wait_until(lambda: len(slow_contrast.started) == 2)
        driver.select_option("#contrast-form [name=by]", "party")
        wait_until(lambda: slow_contrast.stopped == ["year"])
        slow_contrast.may_finish.set()
        assert other_response.result().status_code == 200


def test_verdict_follows_cancel_and_retry(driver, speeches_path, slow_contrast):
    with start_explorer(corpus=speeches_path, column="text") as explorer:
        driver.open_view(explorer.url, (1300, 800), by="party", q="bank")
        driver.assert_text(".significance", "Testing")
        driver.click("#contrast-results .progress-row button")
        driver.assert_text(".significance", "canceled")
        slow_contrast.may_finish.set()
        driver.click("#contrast-results button")
        driver.assert_text(".significance", "more than chance")
