import csv
import json

import pytest

import wordvane


@pytest.fixture
def train_model(tmp_path, monkeypatch, run_command):
    monkeypatch.chdir(tmp_path)
    rows = [f"a {word} film {index},{word}" for index in range(20) for word in ("good", "bad")]
    (tmp_path / "train.csv").write_text("\n".join(["review,label", *rows]), encoding="utf-8")
    return lambda *flags: run_command(
        "train-classifier", "train.csv", "--column", "review", "-o", "model.safetensors", *flags
    )


def test_train_classifier_prints_report_and_plots(train_model, tmp_path):
    result = train_model("--plot", "confusion.svg", "--json")
    assert json.loads(result.out)["accuracy"] == 1
    assert "good" in (tmp_path / "confusion.svg").read_text(encoding="utf-8")
    assert wordvane.load_classifier("model.safetensors").labels == ("bad", "good")


def test_train_classifier_logs_no_vocabulary(train_model):
    log = train_model().err
    assert "Read 40 documents." in log
    assert "dropped" not in log


def test_classify_saves_predictions_with_fields(train_model, run_command):
    train_model()
    run_command("classify", "model.safetensors", "train.csv", "-o", "out.csv", "--explain")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows[:2]] == ["a good film 0", "a bad film 0"]
    assert all(row["label"] == row["original_label"] == row["words"].split()[0] for row in rows)


def test_classify_keeps_blank_lines(train_model, run_command, tmp_path):
    train_model()
    (tmp_path / "new.txt").write_text("good\n\nbad\n", encoding="utf-8")
    rows = json.loads(run_command("classify", "model.safetensors", "new.txt", "--json").out)
    assert [(row["document"], row["label"]) for row in rows[::2]] == [(0, "good"), (2, "bad")]


def test_classify_text_and_evaluate(train_model, run_command):
    train_model()
    assert "bad" in run_command("classify", "model.safetensors", "--text", "so bad").out
    assert (
        "Accuracy 1.000"
        in run_command("classify", "model.safetensors", "train.csv", "--evaluate").out
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--text"),
        (["train.csv", "-o", "train.csv"], "also an input"),
        (["train.csv", "--evaluate", "--topn", "2"], "--topn"),
        (["train.csv", "--threshold", "2"], "threshold"),
    ],
)
def test_classify_rejects_invalid_flags(flags, message, train_model, run_command):
    train_model()
    result = run_command("classify", "model.safetensors", *flags)
    assert result.status == 1
    assert message in result.err
