import subprocess
import sys

import numpy as np
import pytest

import wordvane
from wordvane import SettingError
from wordvane.options.corpus import CorpusOptions
from wordvane.options.schema import apply_defaults, select_options, validate_options
from wordvane.options.training import TrainOptions


def test_validate_options_drops_none_and_converts_scalars():
    options = {"window": np.int64(3), "sample": 0, "phrases": True, "epochs": None}
    validated = validate_options(TrainOptions, options, "train")
    assert validated == {"window": 3, "sample": 0.0, "phrases": 1}
    assert [type(value) for value in validated.values()] == [int, float, int]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("window", 0),
        ("window", 2.5),
        ("window", True),
        ("whiten", 1.5),
        ("weighting", "cubic"),
        ("centre", "yes"),
        ("encoding", 8),
    ],
)
def test_validate_options_rejects_invalid_value(name, value):
    with pytest.raises(SettingError, match=f"{name} .*{value!r}"):
        validate_options(TrainOptions, {name: value}, "train")


@pytest.mark.parametrize(("name", "expected"), [("windw", "window"), ("iter", "epochs")])
def test_validate_options_suggests_known_name(name, expected):
    with pytest.raises(SettingError, match=f"train .*{name}.* {expected}="):
        validate_options(TrainOptions, {name: 5}, "train", aliases={"iter": "epochs"})


def test_select_options_and_apply_defaults():
    selected = select_options(CorpusOptions, {"window": 3, "unwrap": False})
    assert selected == {"unwrap": False}
    completed = apply_defaults(CorpusOptions, selected)
    assert completed.keys() == CorpusOptions.__annotations__.keys()
    assert (completed["unwrap"], completed["tokenizer"]) == (False, "words")


def test_read_corpus_rejects_unknown_option():
    with pytest.raises(SettingError, match=r"mincount.*min_count="):
        wordvane.read_corpus(["a b"], mincount=1)


def test_options_do_not_import_numpy():
    modules = ", ".join(
        f"wordvane.options.{name}" for name in ("corpus", "loading", "projection", "training")
    )
    program = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
