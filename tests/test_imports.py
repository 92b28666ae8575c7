"""Heavy dependencies are imported only when they are needed."""

import subprocess
import sys


def get_imported_modules(code):
    script = f"import sys, wordvane\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_import_skips_heavy_dependencies():
    assert not {"numpy", "numba", "pyarrow", "typer"} & get_imported_modules("")


def test_train_skips_optional_dependencies():
    modules = get_imported_modules("wordvane.train(['a b c d', 'b c e a']).most_similar('a')")
    assert not {"matplotlib", "distributed", "fsspec"} & modules


def test_train_and_neighbors_commands_skip_unneeded_libraries(tmp_path):
    text, model = tmp_path / "text.txt", tmp_path / "model.safetensors"
    text.write_text("the café is open\nthe shop is closed\n" * 20, encoding="utf-8")
    commands = [
        ["train", str(text), "-o", str(model), "--method", "cbow", "--dimensions", "8"],
        ["neighbors", str(model), "shop"],
    ]
    modules = get_imported_modules(
        "from contextlib import suppress\nfrom wordvane.cli.main import main\n"
        f"for command in {commands!r}:\n    with suppress(SystemExit): main(command)"
    )
    assert model.exists()
    teacher_libraries = {"huggingface_hub", "onnxruntime", "tokenizers"}
    reader_libraries = {"chardet", "ftfy", "lxml", "pandas", "python_calamine"}
    assert not (teacher_libraries | reader_libraries | {"pydantic"}) & modules


def test_most_similar_skips_training_and_plotting_modules():
    modules = get_imported_modules("wordvane.Vectors(['a', 'b'], [[1], [2]]).most_similar('a')")
    assert not {"pyarrow", "wordvane.training", "wordvane.plotting"} & modules
