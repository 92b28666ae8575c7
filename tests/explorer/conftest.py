import functools
import shutil
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import wordvane
from benchmarks.explorer import CHROMIUM_FLAGS
from tests.explorer.browser_drivers import ChromiumDriver, launch_firefox
from tests.explorer.sample_corpus import generate_speeches, generate_survey, write_records
from tests.explorer.servers import create_client, start_explorer
from wordvane.utils.progress import track_progress

SHARED_WORDS = [
    "man",
    "woman",
    "king",
    "queen",
    "poor",
    "rich",
    "e-mail",
    "c++",
    "kingdom",
    "Kingston",
]


def make_clustered_vectors(seed, words):
    """Create four tight clusters, with word i in cluster i % 4 and queen = king - man + woman."""
    rng = np.random.default_rng(seed)
    centroids = rng.normal(size=(4, 16))
    matrix = centroids[np.arange(len(words)) % 4] + 0.3 * rng.normal(size=(len(words), 16))
    man, woman, king = matrix[:3] / np.linalg.norm(matrix[:3], axis=1, keepdims=True)
    matrix[3] = 3 * (king - man + woman)
    return wordvane.Vectors(words, matrix)


@pytest.fixture(scope="session")
def special_words():
    """Words that need escaping in HTML, JSON, CSV or a URL."""
    markup = "<img src=x onerror=alert(1)>"
    return [markup, "caf\udce9", "New York", "=1+1", "東京", " padded", "a&b#c"]


@pytest.fixture(scope="session")
def vectors(special_words):
    words = SHARED_WORDS + special_words + [f"word{i}" for i in range(1500)]
    return make_clustered_vectors(0, words)


@pytest.fixture(scope="session")
def other_vectors():
    return make_clustered_vectors(1, SHARED_WORDS + [f"word{i}" for i in range(60)] + ["newcomer"])


@pytest.fixture(scope="session")
def tiny_vectors():
    """A model that shares so few words with `vectors` that `compare` warns."""
    return make_clustered_vectors(2, SHARED_WORDS + [f"word{i}" for i in range(20)])


@pytest.fixture(scope="session")
def speeches_path(tmp_path_factory):
    return write_records(tmp_path_factory.mktemp("corpus") / "my speeches.csv", generate_speeches())


@pytest.fixture(scope="session")
def survey_path(tmp_path_factory):
    return write_records(tmp_path_factory.mktemp("corpus") / "survey.csv", generate_survey())


@pytest.fixture(scope="session", autouse=True)
def state_directory(tmp_path_factory):
    """Keep the explorer's secret out of the developer's own state directory."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def slow_tsne(monkeypatch):
    """An event until which t-SNE and UMAP block. The stub then packs each cluster very tightly."""
    may_finish = threading.Event()

    def fit_blocking_tsne(matrix, *_):
        with track_progress("t-SNE") as advance:
            while not may_finish.wait(0.02):
                advance()
        return wordvane.pca(matrix) ** 9

    for name in ("fit_tsne", "fit_umap"):
        monkeypatch.setattr(f"wordvane.projection.manifolds.{name}", fit_blocking_tsne)
    yield may_finish
    may_finish.set()


@pytest.fixture
def slow_contrast(monkeypatch):
    """Block `contrast` until `may_finish` is set, and list the fields `started` and `stopped`."""
    state = SimpleNamespace(may_finish=threading.Event(), started=[], stopped=[])
    contrast = wordvane.contrast

    @functools.wraps(contrast)
    def run_blocking_contrast(corpus, by, **options):
        state.started.append(by)
        try:
            with track_progress("Blocked") as advance:
                while not state.may_finish.wait(0.02):
                    advance()
        finally:
            state.stopped.append(by)
        return contrast(corpus, by, **options)

    monkeypatch.setattr(wordvane, "contrast", run_blocking_contrast)
    yield state
    state.may_finish.set()


@pytest.fixture(scope="session")
def url(vectors):
    with start_explorer(vectors) as explorer:
        yield explorer.url


@pytest.fixture(scope="session")
def two_model_url(vectors, other_vectors):
    with start_explorer(vectors, other_vectors) as explorer:
        yield explorer.url


@pytest.fixture(scope="session")
def corpus_url(speeches_path):
    with start_explorer(corpus=speeches_path, column="text") as explorer:
        yield explorer.url


@pytest.fixture(scope="session")
def survey_url(survey_path):
    with start_explorer(corpus=survey_path, column="text") as explorer:
        yield explorer.url


@pytest.fixture(scope="module")
def survey_client(survey_url):
    with create_client(survey_url) as client:
        yield client


@pytest.fixture(scope="module")
def client(two_model_url):
    with create_client(two_model_url) as client:
        yield client


@pytest.fixture(scope="module")
def corpus_client(corpus_url):
    with create_client(corpus_url) as client:
        yield client


@pytest.fixture(scope="module")
def chromium():
    sync_api = pytest.importorskip("playwright.sync_api")
    executable = shutil.which("chromium")
    if executable is None:
        pytest.skip("chromium is not installed")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def shared_driver(request, tmp_path_factory):
    if request.param == "chromium":
        yield ChromiumDriver(request.getfixturevalue("chromium"))
        return
    pytest.importorskip("websockets")
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("Firefox is not installed")
    with launch_firefox(executable, tmp_path_factory.mktemp("profile")) as driver:
        yield driver


@pytest.fixture
def driver(shared_driver):
    """A `BrowserDriver` whose page must raise no JavaScript error."""
    yield shared_driver
    assert shared_driver.evaluate("window.pageErrors") == []
