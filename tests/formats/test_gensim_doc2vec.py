"""A Doc2Vec file gives its documents or its words, and never drops one set silently."""

import numpy as np
import pytest

import wordvane

gensim = pytest.importorskip("gensim")


def save_model(path, **options):
    documents = [
        gensim.models.doc2vec.TaggedDocument(["a", "b", "c"], [tag]) for tag in (0, 1, "last")
    ]
    model = gensim.models.Doc2Vec(documents, vector_size=4, min_count=1, epochs=1, **options)
    model.save(str(path), sep_limit=0)
    return model


def test_load_doc2vec_selects_member(tmp_path):
    model = save_model(path := tmp_path / "model")
    with pytest.raises(wordvane.FileError, match="member='documents' or member='words'"):
        wordvane.load(path)
    documents = wordvane.load(path, member="documents")
    assert documents.words == ("0", "1", "last")
    assert "documents" in documents.metadata
    np.testing.assert_array_equal(documents.matrix, model.dv.vectors)
    np.testing.assert_array_equal(wordvane.load(path, member="words").matrix, model.wv.vectors)


def test_load_doc2vec_defaults_to_documents_if_words_are_untrained(tmp_path):
    model = save_model(path := tmp_path / "model", dm=0)
    np.testing.assert_array_equal(wordvane.load(path).matrix, model.dv.vectors)
    with pytest.warns(wordvane.WordvaneWarning, match="dbow_words=0"):
        wordvane.load(path, member="words")
    model.wv.save(str(path))
    with pytest.raises(wordvane.FileError, match="member='documents'"):
        wordvane.load(path, member="documents")


@pytest.mark.parametrize("version", ["1.0.0", "3.2.0", "3.4.0"])
def test_load_doc2vec_reads_older_layouts(version):
    path = f"{gensim.__path__[0]}/test/test_data/old_d2v_models/d2v_{version}.mdl"
    assert wordvane.load(path, member="documents").matrix.shape == (2, 4)
