"""Draw the pictures of the manual and the README again.

    python docs/make_gallery.py DATA [NAME...]

DATA is the directory of real data that the tests and benchmarks use.
"""

import argparse
import runpy
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from PIL import Image

import wordvane

DOCS = Path(__file__).parent
WIDTH = 1300
THEMES = {
    "animals": "dog cat horse cow sheep lion tiger wolf rabbit eagle whale",
    "food": "bread cheese butter soup rice apple wine coffee honey salt",
    "music": "piano violin guitar jazz opera song melody orchestra drum",
    "science": "physics chemistry biology atom molecule algebra gravity telescope theory",
    "feelings": "joy anger fear love grief hope pride shame envy",
    "places": "river mountain forest desert island ocean valley village harbor",
}
GROUPS = {name: words.split() for name, words in THEMES.items()}
WORDS = [word for words in GROUPS.values() for word in words]
JOBS = """nurse engineer teacher banker janitor lawyer waitress mechanic surgeon librarian farmer
    housekeeper pilot dancer executive carpenter receptionist actress miner designer"""
CAPITALS = "France:Paris Italy:Rome Spain:Madrid Germany:Berlin Russia:Moscow Japan:Tokyo"
CAPITALS += " Greece:Athens Egypt:Cairo Turkey:Ankara Poland:Warsaw"


@cache
def load_web_vectors():
    return wordvane.load(data_directory / "web-343k.bin")


@cache
def load_news_vectors():
    return wordvane.load(data_directory / "googlenews-44k.txt")


@cache
def train_reuters():
    return wordvane.train(data_directory / "reuters" / "training", method="svd", documents=True)


@cache
def train_speeches():
    corpus = wordvane.read_corpus(data_directory / "state-of-the-union.csv", column="text")
    return corpus, wordvane.train(corpus)


def draw_words(path):
    projection = wordvane.project(load_web_vectors(), WORDS, method="tsne", neighborhood=19)
    ax = wordvane.plot(projection, groups=GROUPS)
    ax.set_aspect("auto")
    ax.margins(0.03, 0)
    ax.figure.set_size_inches(10, 5.2)  # wide, for the top of the README
    wordvane.save_figure(ax, path)


def draw_words_3d(path):
    groups = {name: GROUPS[name][:6] for name in ("animals", "food", "music", "feelings")}
    selected = (
        load_web_vectors().subset(word for words in groups.values() for word in words).normalized()
    )
    wordvane.plot(wordvane.project(selected, dimensions=3), path, groups=groups)


def draw_named_axes(path):
    axes = [(["man", "he"], ["woman", "she"]), ("poor", "rich")]
    wordvane.plot(wordvane.project(load_web_vectors(), JOBS.split(), axes=axes), path)


def draw_cloud(path):
    frequent = train_reuters().subset(
        [word for word in train_reuters().words if word.isalpha()][:4000]
    )
    projection = wordvane.project(frequent, method="tsne")
    wordvane.plot(projection, path, groups=wordvane.clusters(frequent, groups=7))


def draw_neighbors(path):
    wordvane.plot_neighbors(load_web_vectors(), ["coffee", "wine"], path, topn=14)


def draw_analogies(path):
    wordvane.plot_analogies(
        load_news_vectors(), [pair.split(":") for pair in CAPITALS.split()], path
    )


def draw_similarity(path):
    selected = [word for name in ("animals", "food", "music") for word in GROUPS[name][:3]]
    wordvane.plot_heatmap(load_web_vectors(), selected, path)


def draw_cooccurrence(path):
    lines = ["all that glitters is not gold", "all is well that ends well"]
    corpus = wordvane.read_corpus(lines, boundaries=True)
    wordvane.plot_heatmap(wordvane.count(corpus, window=1, weighting="flat"), path=path)


def draw_variance(path):
    wordvane.plot_variance(load_web_vectors(), path)


def draw_sections(path):
    reports = {
        "web": wordvane.evaluate(load_web_vectors()),
        "news": wordvane.evaluate(load_news_vectors()),
    }
    wordvane.plot_sections(reports, path, title="Google's analogies")


def draw_drift(path):
    models = {"Reuters, 1987": train_reuters(), "web": load_web_vectors()}
    shared = [
        word for word in train_reuters().words if word.isalpha() and word in load_web_vectors()
    ]
    wordvane.plot_drift(models, "tender", path, within=shared)


def draw_drift_table(path):
    corpus, _ = train_speeches()
    decades = {
        f"{start}s": wordvane.train(
            corpus.select(year=range(start, start + 10)), "svd", dimensions=50
        )
        for start in range(1940, 2010, 10)
    }
    wordvane.plot_drift(decades, "security", path, topn=3, within=1000)


def draw_contrast(path):
    corpus, vectors = train_speeches()
    wordvane.plot_contrast(wordvane.contrast(corpus, "party", vectors=vectors), path, topn=12)


def draw_trend(path):
    corpus, vectors = train_speeches()
    axis = ("military", "retirement")
    wordvane.plot_trend(wordvane.trend(corpus, "security", "year", axis, vectors=vectors), path)


def draw_senses(path):
    corpus, vectors = train_speeches()
    wordvane.plot_senses(wordvane.senses(corpus, "security", by="party", vectors=vectors), path)


def read_manifestos():
    path = data_directory / "politics" / "uk-manifestos.csv.gz"
    return wordvane.read_corpus(path, column="text").select(party=["Con", "Lab"])


def draw_keyness(path):
    wordvane.plot_keyness(wordvane.compute_keyness(read_manifestos(), "party"), path)


def draw_scores(path):
    left = ["equality", "poverty", "workers", "justice"]
    axis = wordvane.Axis(left, ["enterprise", "choice", "freedom", "competition"], "left → right")
    options = {"by": "year", "group": "party", "bins": [1945, 1960, 1979, 1992, 2006]}
    wordvane.plot_scores(wordvane.score_documents(read_manifestos(), axis, **options), path)


def draw_explorer(path):
    from playwright.sync_api import sync_playwright

    server_options = {"port": 0, "browser": False, "block": False}
    table = data_directory / "politics" / "uk-manifestos.csv.gz"
    corpus_options = {"column": "text", "where": {"party": ["Con", "Lab"]}}
    corpus_view = "q=poverty&tab=frequency&over=year&group=party&by=party&colour=party"
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 820}, reduced_motion="reduce")
        page.set_default_timeout(600_000)

        def save_screenshot(name, *ready_selectors, target=page):
            for selector in ready_selectors:
                page.wait_for_selector(selector)
            page.wait_for_load_state("networkidle")
            target.screenshot(path=path.with_stem(name))

        with wordvane.explore(load_news_vectors(), **server_options) as server:
            page.goto(f"{server.url}#q=bass&method=tsne")
            save_screenshot("explorer", ".clusters")
        with wordvane.explore(corpus=table, **corpus_options, **server_options) as server:
            page.goto(f"{server.url}#{corpus_view}")
            save_screenshot("explorer-corpus", ".keywords", ".effects", "figure img")
        with wordvane.explore(**server_options) as server:
            page.goto(server.url)
            page.set_input_files("#file", data_directory / "state-of-the-union.csv")
            save_screenshot("explorer-start", "#preview table", target=page.locator("#preview"))


def draw_examples(path):
    directory = path.with_suffix("")
    directory.mkdir()
    model, output = data_directory / "web-343k.bin", ("--output", directory)
    first = ("oil", "wheat", "bank", "--output", directory / "first-picture.png")
    for command in (
        ("reuters_crude.py", data_directory / "reuters", model, *output),
        ("capitals.py", model, data_directory / "capitals.txt", *output),
        ("first_picture.py", data_directory / "reuters" / "training", *first),
    ):
        sys.argv = list(map(str, command))
        runpy.run_path(str(DOCS.parent / "examples" / command[0]), run_name="__main__")


def save_with_palette(image_path, name):
    """Save an image with a palette, which makes it a third of the size."""
    image = Image.open(image_path).convert("RGB")
    image.thumbnail((WIDTH, 2 * WIDTH), Image.Resampling.LANCZOS)
    image = image.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE, kmeans=2)
    image.save(DOCS / "images" / name, optimize=True)


FIGURES = {
    draw.__name__.removeprefix("draw_").replace("_", "-"): draw
    for draw in (
        draw_words,
        draw_words_3d,
        draw_named_axes,
        draw_cloud,
        draw_neighbors,
        draw_analogies,
        draw_similarity,
        draw_cooccurrence,
        draw_variance,
        draw_sections,
        draw_drift,
        draw_drift_table,
        draw_contrast,
        draw_trend,
        draw_senses,
        draw_keyness,
        draw_scores,
        draw_explorer,
        draw_examples,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(FIGURES)}")
    arguments = parser.parse_args()
    data_directory = arguments.data
    with tempfile.TemporaryDirectory() as directory:
        for name in arguments.names or FIGURES:
            FIGURES[name](Path(directory, f"{name}.png"))
        for image_path in Path(directory).rglob("*.png"):
            save_with_palette(image_path, image_path.relative_to(directory))
