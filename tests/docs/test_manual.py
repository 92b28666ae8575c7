"""Run the code in the manual, page by page, and check its links."""

import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest

import wordvane
from wordvane.corpus.demo_corpus import iter_stdlib_docstrings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    directory = tmp_path_factory.mktemp("samples")
    lines = (" ".join(text.split()) for text in iter_stdlib_docstrings())
    (directory / "corpus.txt").write_text("\n".join(lines), encoding="utf-8")
    wordvane.save(
        wordvane.train(directory / "corpus.txt", "svd", dimensions=50),
        directory / "model.safetensors",
    )
    return directory


def find_runnable_blocks(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [
        (language, code)
        for skipped, language, code in blocks
        if not skipped and language in ("python", "console")
    ]


@pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if find_runnable_blocks(page)], ids=lambda page: page.name
)
def test_code_blocks_run(page, samples, tmp_path, monkeypatch, run_command):
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in find_runnable_blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in re.findall(r"^\$ wordvane (.*)", code.replace("\\\n", " "), re.MULTILINE):
            result = run_command(*shlex.split(line, comments=True))
            assert result.status == 0, f"{line}: {result.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^::: wordvane\.(\w+)", reference, re.MULTILINE)) >= {*wordvane.__all__}


@pytest.mark.parametrize("name", wordvane.__all__)
def test_annotations_evaluate(name):
    public = getattr(wordvane, name)
    methods = dict(inspect.getmembers(public, inspect.isfunction)).values()
    for function in filter(inspect.isfunction, [public, *methods]):
        assert inspect.signature(function).parameters.keys() | {"return"} >= {
            *function.__annotations__
        }
