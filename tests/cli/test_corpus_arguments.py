import pytest


@pytest.fixture
def corpus_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts" / "more").mkdir(parents=True)
    for name in ("a.txt", "more/b.txt"):
        (tmp_path / "texts" / name).write_text("the mill by the river", encoding="utf-8")
    return tmp_path / "texts"


@pytest.mark.parametrize(
    ("source", "output"),
    [("texts", "texts/v.txt"), (".", "texts/more/v.txt"), ("texts/*.txt", "texts/v.txt")],
)
def test_train_rejects_output_inside_input(corpus_directory, run_command, source, output):
    result = run_command("train", source, "-o", output)
    assert result.status == 1
    assert f"{output} is inside the input {source}" in result.err


def test_train_accepts_output_outside_glob(corpus_directory, run_command):
    assert run_command("train", "texts/*.txt", "-o", "texts/v.bin").status == 0


def test_command_rejects_repeated_single_valued_flag(corpus_directory, run_command):
    flags = "--stop-words", "the,by", "--stop-words", "mill,"
    result = run_command("train", "texts", "-o", "v.safetensors", *flags)
    assert result.status == 2
    assert "--stop-words is given more than once" in result.err
