import os
import pickle
from fnmatch import fnmatch

import numpy as np
import pytest
from safetensors.numpy import save_file

import wordvane
from wordvane.training.distillation.onnx_encoder import OnnxSentenceEncoder

WORDS = ["mill", "river", "query:"]
TABLE = np.random.default_rng(0).normal(size=(6, 5))
CLS, SEP, _, MILL, RIVER, QUERY = TABLE
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
PROMPT_CONFIG = {PROMPTS: {"prompts": {"ask": "query: "}, "default_prompt_name": "ask"}}


def approx_normalized(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-6)


@pytest.mark.parametrize(
    ("config_files", "expected"),
    [
        ({}, CLS + MILL + RIVER + SEP),
        ({POOLING: {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}}, CLS),
        ({POOLING: {"pooling_mode_lasttoken": True}}, SEP),
        ({POOLING: {"pooling_mode": "max"}}, np.max([CLS, MILL, RIVER, SEP], axis=0)),
        ({POOLING: {"pooling_mode": "weightedmean"}}, CLS + 2 * MILL + 3 * RIVER + 4 * SEP),
        (PROMPT_CONFIG, CLS + QUERY + MILL + RIVER + SEP),
        (
            PROMPT_CONFIG | {POOLING: {"pooling_mode": "mean", "include_prompt": False}},
            MILL + RIVER + SEP,
        ),
    ],
)
def test_encode_applies_configured_pooling_and_prompt(write_onnx_model, config_files, expected):
    model = OnnxSentenceEncoder(str(write_onnx_model(WORDS, TABLE, config_files)))
    assert model(["mill river mill", "mill river", "river"])[1] == approx_normalized(expected)


def test_encode_applies_dense_layer_after_unpickling(write_onnx_model):
    dense = {"2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"}}
    directory = write_onnx_model(WORDS, TABLE, dense)
    weight, bias = np.float32(TABLE[:3]), np.ones(3, np.float32)
    save_file(
        {"linear.weight": weight, "linear.bias": bias}, directory / "2_Dense/model.safetensors"
    )
    model = pickle.loads(pickle.dumps(OnnxSentenceEncoder(str(directory))))
    assert model(["mill"])[0] == approx_normalized(np.tanh(weight @ (CLS + MILL + SEP) / 3 + bias))


def test_encoder_reads_pooling_from_base_model_on_hub(write_onnx_model, monkeypatch):
    export = write_onnx_model(WORDS, TABLE, name="1a2b3c")
    (export / "README.md").write_text("---\nbase_model: lab/base\n---\n", encoding="utf-8")
    base = write_onnx_model(WORDS, TABLE, {POOLING: {"pooling_mode": "cls"}}, name="4d5e6f")
    directories = {"hf:lab/export": export, "hf:lab/base": base}
    patch_target = "wordvane.training.distillation.onnx_encoder.download_snapshot"
    monkeypatch.setattr(patch_target, lambda name, patterns: directories[name])
    model = OnnxSentenceEncoder("hf:lab/export")
    assert model(["mill"])[0] == approx_normalized(CLS)
    assert model.metadata["revision"] == "1a2b3c"


def test_encoder_rejects_corrupt_or_missing_graph(write_onnx_model):
    directory = write_onnx_model(WORDS, TABLE)
    (directory / "onnx/model.onnx").write_bytes(b"version https://git-lfs")
    with pytest.raises(wordvane.FileError, match=r"cannot read .*model"):
        OnnxSentenceEncoder(str(directory))
    (directory / "onnx/model.onnx").unlink()
    with pytest.raises(wordvane.FileError, match="ONNX export"):
        OnnxSentenceEncoder(str(directory))


def make_modules(*names):
    entries = [{"type": "sentence_transformers.models.Transformer", "path": ""}]
    entries += [
        {"type": f"sentence_transformers.models.{name}", "path": name.lower()} for name in names
    ]
    return {"modules.json": entries}


@pytest.mark.parametrize(
    ("config_files", "expected"),
    [
        (make_modules("Pooling") | {"pooling/config.json": {"pooling_mode": "cls"}}, CLS),
        ({POOLING: {"pooling_mode": ["lasttoken", "cls"]}}, np.concatenate([SEP, CLS])),
        ({PROMPTS: {"prompts": {"document": "", "corpus": "query: "}}}, CLS + QUERY + MILL + SEP),
        ({PROMPTS: {"truncate_dim": 2}}, (CLS + MILL + SEP)[:2]),
    ],
)
def test_encode_follows_module_layout(write_onnx_model, config_files, expected):
    model = OnnxSentenceEncoder(str(write_onnx_model(WORDS, TABLE, config_files)))
    assert model(["mill"])[0] == approx_normalized(expected)


def test_encode_applies_do_lower_case(write_onnx_model):
    config_files = {"sentence_bert_config.json": {"do_lower_case": True}}
    model = OnnxSentenceEncoder(str(write_onnx_model(WORDS, TABLE, config_files)))
    assert model(["MILL"])[0] == approx_normalized(CLS + MILL + SEP)


@pytest.mark.parametrize("output_dimensions", [5, 3])
def test_encode_adds_dense_residual(write_onnx_model, output_dimensions):
    config_files = make_modules("Normalize", "Dense")
    config_files["dense/config.json"] = {"use_residual": True}
    directory = write_onnx_model(WORDS, TABLE, config_files)
    arrays = {"linear.weight": np.float32(TABLE[:output_dimensions])}
    if output_dimensions != 5:
        arrays["residual.weight"] = np.float32(TABLE[3:])
    save_file(arrays, directory / "dense/model.safetensors")
    pooled = (CLS + MILL + SEP) / np.linalg.norm(CLS + MILL + SEP)
    residual = arrays.get("residual.weight", np.eye(5)) @ pooled
    expected = np.tanh(arrays["linear.weight"] @ pooled) + residual
    assert OnnxSentenceEncoder(str(directory))(["mill"])[0] == approx_normalized(expected)


@pytest.mark.parametrize(
    ("config_files", "name"),
    [
        (make_modules("LSTM"), "LSTM"),
        ({POOLING: {"pooling_mode": ["mean", "median"]}}, "median"),
        ({POOLING: {"pooling_mode_mean_tokens": True, "pooling_mode_new": True}}, "mode_new"),
        ({"2_Dense/config.json": {"module_input_name": "token_embeddings"}}, "module_input_name"),
    ],
)
def test_encoder_rejects_unsupported_layout_by_name(write_onnx_model, config_files, name):
    with pytest.raises(wordvane.FileError, match=name):
        OnnxSentenceEncoder(str(write_onnx_model(WORDS, TABLE, config_files)))


@pytest.mark.parametrize("data_suffix", ["_data", ".data"])
def test_encoder_downloads_quantized_graph_with_external_data(
    write_onnx_model, tmp_path, monkeypatch, data_suffix
):
    import onnx

    repository = write_onnx_model(WORDS, TABLE)
    name = "model_qint8_avx512_vnni.onnx"
    onnx.save(
        onnx.load(repository / "onnx/model.onnx"),
        repository / "onnx" / name,
        save_as_external_data=True,
        location=name + data_suffix,
        size_threshold=0,
    )
    snapshot = tmp_path / "snapshot"
    (snapshot / "onnx").mkdir(parents=True)

    def download_snapshot(location, patterns):
        for path in repository.rglob("*.*"):
            relative_path = path.relative_to(repository).as_posix()
            if any(fnmatch(relative_path, pattern) for pattern in patterns):
                path.copy(snapshot / relative_path)
        return snapshot

    patch_target = "wordvane.training.distillation.onnx_encoder.download_snapshot"
    monkeypatch.setattr(patch_target, download_snapshot)
    model = OnnxSentenceEncoder("hf:lab/model")
    assert model.metadata["file"] == f"onnx/{name}"
    assert not (snapshot / "onnx/model.onnx").exists()
    assert model(["mill"])[0] == approx_normalized(CLS + MILL + SEP)


def test_encoder_reads_base_model_of_local_export(write_onnx_model, monkeypatch):
    export = write_onnx_model(WORDS, TABLE, name="export")
    (export / "README.md").write_text("---\nbase_model: [lab/base]\n---\n", encoding="utf-8")
    base = write_onnx_model(WORDS, TABLE, {POOLING: {"pooling_mode": "cls"}}, name="base")
    patch_target = "wordvane.training.distillation.onnx_encoder.download_snapshot"
    monkeypatch.setattr(patch_target, lambda name, patterns: {"hf:lab/base": base}[name])
    assert OnnxSentenceEncoder(str(export))(["mill"])[0] == approx_normalized(CLS)


def test_encoder_disables_telemetry_before_import(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)

    def import_extra(module, extra):
        raise ImportError(f"telemetry flag {os.environ['ORT_DISABLE_TELEMETRY']}")

    monkeypatch.setattr("wordvane.training.distillation.onnx_encoder.import_extra", import_extra)
    with pytest.raises(ImportError, match="flag 1"):
        OnnxSentenceEncoder("model")
