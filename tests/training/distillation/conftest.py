import json

import numpy as np
import pytest


@pytest.fixture
def write_onnx_model(tmp_path):
    """Return a function that writes an ONNX model that maps each token to a row of `table`."""
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    from tokenizers import Padding, Tokenizer, models, pre_tokenizers, processors

    def write_model(words, table, config_files=(), name="model"):
        directory = tmp_path / name
        (directory / "onnx").mkdir(parents=True)
        token_ids = {word: index for index, word in enumerate(["[CLS]", "[SEP]", "[UNK]", *words])}
        tokenizer = Tokenizer(models.WordLevel(token_ids, "[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        tokenizer.post_processor = processors.TemplateProcessing(
            [{"ids": [0]}, {"seq": "A"}, {"ids": [1]}]
        )
        tokenizer.padding = Padding(length=50)
        tokenizer.save(str(directory / "tokenizer.json"))
        helper, types = onnx.helper, onnx.TensorProto
        graph = helper.make_graph(
            [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
            "tokens",
            [helper.make_tensor_value_info("input_ids", types.INT64, ["texts", "tokens"])],
            [helper.make_tensor_value_info("last_hidden_state", types.FLOAT, None)],
            [onnx.numpy_helper.from_array(np.asarray(table, np.float32), "table")],
        )
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
        onnx.save(model, directory / "onnx/model.onnx")
        for path, content in dict(config_files).items():
            (directory / path).parent.mkdir(exist_ok=True)
            (directory / path).write_text(json.dumps(content), encoding="utf-8")
        return directory

    return write_model
