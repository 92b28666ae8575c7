"""spaCy's vocab directory."""

import json
import zipfile

import msgpack
import numpy as np

import wordvane


def test_load_spacy_hashes_symbols_and_shared_rows(tmp_path):
    # The keys are those that spaCy 3.8 gives these strings.
    keys = {3197928453018144401: 1, 8566208034543834098: 0, 432: 2, 17750548940726789618: 0}
    vocab = tmp_path / "vocab"
    vocab.mkdir()
    with (vocab / "vectors").open("wb") as file:
        np.save(file, np.float32([[0, 1], [2, 3], [4, 5], [0, 0]]))
    (vocab / "key2row").write_bytes(msgpack.packb(keys))
    (vocab / "strings.json").write_bytes(
        json.dumps(["", "apple", "coffee", "Straßenbahnlinie", "x"]).encode()
    )
    with zipfile.ZipFile(tmp_path / "model.whl", "w") as archive:
        for file in vocab.iterdir():
            archive.write(file, f"en/vocab/{file.name}")
    for vectors in (
        wordvane.load(tmp_path),
        wordvane.load(tmp_path / "model.whl", member="en/vocab/vectors"),
    ):
        assert vectors.words == ("apple", "coffee", "number", "Straßenbahnlinie")
        assert vectors.matrix.tolist() == [[0, 1], [2, 3], [4, 5], [0, 1]]
