"""End-to-end tests of the start screen and the corpus analyses, in Chromium and Firefox."""

import wordvane
from tests.explorer.sample_corpus import (
    LONG_QUESTION,
    MARKUP,
    TOPIC_WORDS_BY_PARTY,
    generate_survey,
)
from tests.explorer.servers import parse_csv, start_explorer

DESKTOP = 1300, 800
PANE = "document.querySelector('#analysis-result')"


def test_start_screen_asks_for_the_order_of_ambiguous_dates(driver, monkeypatch):
    monkeypatch.setattr("wordvane.explorer.upload_api.MAX_UPLOAD_BYTES", 1_000)
    content = f"day,text\n01/02/2020,one {MARKUP}\n03/04/2020,two words\n".encode()
    with start_explorer() as explorer:
        driver.navigate(explorer.url)
        driver.choose_file("large.csv", content * 100)
        driver.assert_text("#start-status", "large.csv is larger than")
        driver.choose_file("dates.csv", content)
        driver.assert_text("#preview td", MARKUP)
        assert driver.get_texts("#start-status") == [""]
        assert driver.evaluate("document.querySelector('#preview .primary').disabled")
        driver.select_option("[name=type-day]", "%d/%m/%Y")
        driver.assert_text("#preview td", "2020-02-01")
        assert not driver.evaluate("document.querySelector('#preview .primary').disabled")
        driver.select_option("#preview [name=column]", "day")
        driver.select_option("[name=type-text]", "number")
        driver.assert_text("#start-status", "fits no cell")


def test_contrast_leads_to_evidence_and_documents(driver, corpus_url):
    driver.open_view(corpus_url, DESKTOP)
    driver.select_option("#contrast-form [name=by]", "party")
    driver.click(".effects button")
    driver.assert_text(".significance", "more than chance")
    assert driver.get_view_parameters()["q"] == ["bank"]
    assert sorted(driver.get_texts(".card h3 bdi")) == sorted(TOPIC_WORDS_BY_PARTY)
    first_card, second_card = map(driver.get_bounding_box, [".card", ".card + .card"])
    assert first_card["top"] == second_card["top"]

    driver.click("#tabs [value=sentences]")
    driver.assert_text(".sentences td", MARKUP)
    driver.click("#models [value=documents]")
    driver.wait_for_map("words", 40)
    driver.select_option("#color-by select", "party")
    driver.assert_text("#legend-entries", MARKUP)
    driver.submit_text("#query", "early")
    driver.wait_until("frameTexts.filter(({ size }) => size == 13).length > 9")
    # A highlighted document keeps its field color, so no pixel has the accent color.
    pixels = "document.querySelector('#map').getContext('2d').getImageData(0, 0, 900, 400).data"
    is_accent = "(red, i, all) => red == 0x3d && all[i + 1] == 0x56 && all[i + 2] == 0xd6"
    assert not driver.evaluate(f"{pixels}.some({is_accent})")
    assert driver.evaluate("document.querySelectorAll('img[src=x]').length") == 0


def test_verdict_with_a_cased_model_and_for_a_pattern(driver, speeches_path):
    corpus = wordvane.read_corpus(speeches_path, column="text")
    trained = wordvane.train(corpus, "svd", dimensions=8)
    vectors = wordvane.Vectors([*trained.words, "Bank"], trained[[*trained.words, "bank"]])
    with start_explorer(vectors, corpus=corpus) as explorer:
        driver.open_view(explorer.url, DESKTOP, by="party", q="Bank")
        driver.assert_text(".significance", "bank: its use differs")
        driver.submit_text("#query", "ban*")
        driver.assert_text(".significance", "ban*: its use differs")
        assert driver.get_texts(".error") == []


def test_read_opens_the_sentence_and_back_returns_to_it(driver, survey_url):
    occurrence_count = sum(row["text"].count("levy") for row in generate_survey())
    driver.open_view(survey_url, DESKTOP, q="lev*")
    driver.assert_text(".sentences th", f"The first 50 of {occurrence_count} occurrences")
    driver.click("#analysis-result [value=csv]")
    assert len(parse_csv(driver.wait_for_download())) == occurrence_count
    driver.click("#analysis-result > button")
    row = ".sentences tr:nth-child(120)"
    driver.assert_text(row)
    driver.evaluate(f"document.querySelector({row!r}).scrollIntoView({{block: 'center'}})")
    position, [sentence] = driver.evaluate(f"{PANE}.scrollTop"), driver.get_texts(f"{row} span")
    driver.click(f"{row} button")
    driver.assert_text(".document-text mark", sentence)
    mark, pane = map(driver.get_bounding_box, [".document-text mark", "#analysis-result"])
    assert driver.evaluate(f"{PANE}.scrollTop") > 0
    assert pane["top"] < mark["top"] < mark["bottom"] < pane["bottom"]
    driver.evaluate("history.back()")
    driver.assert_text(row, sentence)
    assert abs(driver.evaluate(f"{PANE}.scrollTop") - position) < 2


def test_dates_groups_and_sampling_unit(driver, survey_url):
    driver.open_view(survey_url, DESKTOP, q="thank you, levy", tab="frequency")
    assert "respondent" not in driver.get_texts("#contrast-form [name=by] option")
    driver.select_option("#analysis-controls [name=bins]", "year")
    driver.select_option("#analysis-controls [name=group]", "party")
    driver.wait_until("document.querySelectorAll('.values tbody tr').length == 2 * 4 * 2")
    driver.wait_until("document.querySelector('figure img')?.naturalWidth")
    driver.select_option("#color-by [name=color]", "date")
    driver.select_option("#color-by [name=bins]", "quarter")
    driver.wait_until("document.querySelectorAll('#legend-entries button').length == 14")

    driver.select_option("#contrast-form [name=by]", "party")
    for column in ("#keyness-results", "#contrast-results"):
        driver.assert_text(f"{column} .sampling-unit", "speaker, chosen because")
    driver.select_option("#contrast-form [name=cluster]", "(none)")
    driver.assert_text("#contrast-results .sampling-unit", "each document")


def test_long_field_name_stays_inside_its_pane(driver, survey_url):
    for width, height in (DESKTOP, (360, 640)):
        driver.open_view(survey_url, (width, height), q="bank", by=LONG_QUESTION)
        driver.assert_text(".card")
        pane = driver.get_bounding_box("#analysis")
        assert driver.get_bounding_box("#methods [value=umap]")["width"] > 40
        for selector in ("#tabs [value=groups]", "#tabs [value=senses]"):
            box = driver.get_bounding_box(selector)
            assert pane["left"] < box["left"] < box["right"] < pane["right"] <= width
        assert driver.evaluate("document.documentElement.scrollWidth") <= width
