"""The trainable models learn planted topics, and keep gensim's state and files."""

import pickle
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

import wordvane
from wordvane.compat import gensim
from wordvane.compat.gensim.models import Doc2Vec, FastText, Word2Vec
from wordvane.compat.gensim.models.callbacks import CallbackAny2Vec
from wordvane.compat.gensim.models.doc2vec import TaggedDocument
from wordvane.compat.gensim.models.fasttext import load_facebook_model, save_facebook_model
from wordvane.training.incremental import _sample_noise_weights

pytestmark = pytest.mark.filterwarnings("ignore:(Doc2Vec|FastText). (dm|sg)=")


def assert_topics_learned(vectors):
    for word in ("t0w1", "t1w2", "t2w3", "t3w4"):
        assert {key[:2] for key, _ in vectors.most_similar(word, topn=5)} == {word[:2]}


@pytest.mark.parametrize(
    ("model_type", "options"), [(Word2Vec, {}), (Word2Vec, {"sg": 1}), (FastText, {"bucket": 500})]
)
def test_train_resumes_identically_after_save_and_pickle(tmp_path, sentences, model_type, options):
    model = model_type(sentences, sample=0, **options)
    assert_topics_learned(model.wv)
    model.save(tmp_path / "model")
    copies = [model_type.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    more = [["new", *sentence] for sentence in sentences[::4]]
    for workers, resumed in enumerate([model, *copies], 1):
        resumed.workers = workers
        resumed.build_vocab(more, update=True)
        resumed.train(more, total_examples=len(more), epochs=3)
        np.testing.assert_array_equal(resumed.wv.vectors, model.wv.vectors)
    assert model.wv.most_similar("new")[0][0].startswith("t0")


@pytest.mark.parametrize("options", [{}, {"max_final_vocab": 30}, {"max_vocab_size": 70}])
def test_build_vocab_matches_gensim(original, sentences, options):
    def build_counts(package):
        model = package.models.Word2Vec(min_count=3, **options)
        model.build_vocab(sentences[:200])
        model.build_vocab([[*tokens, "new"] for tokens in sentences[200:230]], update=True)
        counts = model.wv.expandos["count"].tolist()
        return model.wv.index_to_key, counts, model.corpus_total_words, model.cum_table.tolist()

    assert build_counts(gensim) == build_counts(original)


def test_train_respects_locks_integer_tokens_and_callbacks(sentences):
    class Recorder(CallbackAny2Vec):
        def on_epoch_end(self, model):
            snapshots.append((model.get_latest_training_loss(), model.wv.vectors.copy()))

    snapshots = []
    walks = [[int(word[1] + word[3:]) + 100 for word in tokens] for tokens in sentences]
    model = Word2Vec(sg=1)
    model.build_vocab(walks)
    initial = model.wv.vectors.copy()
    model.wv.vectors_lockf = np.arange(len(model.wv)) % 2
    model.train(walks, total_words=1, epochs=2, compute_loss=True, callbacks=[Recorder()])
    (first_loss, first), (second_loss, second) = snapshots
    assert 0 < first_loss < second_loss
    np.testing.assert_array_equal(second[::2], initial[::2])
    assert (first[1::2] != second[1::2]).any(axis=1).all()


def test_constructor_reports_substitutions_once_and_rejects_unsupported(sentences):
    with pytest.warns(wordvane.WordvaneWarning, match="hs=1.*shrink_windows") as records:
        model = Word2Vec(sentences, hs=1, negative=0, shrink_windows=False, sample=0)
    assert len(records) == 1
    coherent, mixed = model.score([["t0w1", "t0w2", "t0w3"], ["t0w1", "t1w2", "t2w3"]])
    assert mixed < coherent < 0
    with pytest.raises(NotImplementedError, match="null_word"):
        Word2Vec(null_word=1)
    with pytest.raises(ValueError, match="window"):
        Word2Vec(sentences, window=0)
    with pytest.warns(wordvane.WordvaneWarning, match="nothing was trained"):
        model.train(iter([]), total_examples=1, epochs=1)
    with pytest.raises(AttributeError, match="LdaModel"):
        _ = gensim.models.LdaModel


def test_load_gensim_word2vec_predicts_and_trains(original, tmp_path, sentences):
    expected = original.models.Word2Vec(sentences, sample=0, workers=1)
    expected.save(path := str(tmp_path / "model"), sep_limit=0)
    model = Word2Vec.load(path)
    actual_pairs = dict(model.predict_output_word(["t0w1", "t0w2"]))
    assert actual_pairs == pytest.approx(dict(expected.predict_output_word(["t0w1", "t0w2"])), 1e-4)
    model.train(sentences, total_examples=1, epochs=1)
    assert_topics_learned(model.wv)


def test_fasttext_files_match_gensim(original, tmp_path, sentences):
    words, path = ["t0w1", "t1w", "žluť", ""], str(tmp_path / "model")
    expected = original.models.FastText(sentences, bucket=500, epochs=1)
    expected.save(path)
    np.testing.assert_allclose(FastText.load(path).wv[words], expected.wv[words], atol=1e-6)
    model = FastText(sentences, bucket=500, sg=1, epochs=1)
    save_facebook_model(model, path)
    for loaded in (load_facebook_model(path), original.models.fasttext.load_facebook_model(path)):
        np.testing.assert_allclose(loaded.wv[words], model.wv[words], atol=1e-6)
        np.testing.assert_array_equal(loaded.syn1neg, model.syn1neg)


@pytest.mark.parametrize("options", [{}, {"dm": 0, "window": 0}])
def test_doc2vec_embeds_tags_and_new_documents(tmp_path, sentences, options):
    documents = [TaggedDocument(tokens, [i, tokens[0][:2]]) for i, tokens in enumerate(sentences)]
    with pytest.warns(wordvane.WordvaneWarning, match="runs as skip-gram"):
        Doc2Vec(documents, **options).save(tmp_path / "model")
    model = Doc2Vec.load(tmp_path / "model")
    np.testing.assert_allclose(model.infer_vector(sentences[5]), model.dv[5], atol=1e-5)
    inferred = model.infer_vector(["t2w1", "t2w7", "unknown"])
    assert model.dv.most_similar([inferred], clip_start=len(sentences))[0][0] == "t2"
    assert np.isfinite(model.infer_vector([])).all()


@pytest.mark.parametrize("options", [{"dm": 0}, {"dm": 1}, {"dm": 1, "dm_mean": 0}])
def test_infer_vector_matches_gensim_on_its_model(original, tmp_path, sentences, options):
    documents = [TaggedDocument(tokens, [i]) for i, tokens in enumerate(sentences[:200])]
    expected = original.models.Doc2Vec(documents, vector_size=20, sample=0, workers=1, **options)
    expected.save(path := str(tmp_path / "model"))
    model = Doc2Vec.load(path)
    np.testing.assert_array_equal(model.dv.vectors, expected.dv.vectors)
    actual, reference = (m.infer_vector(sentences[1], epochs=200) for m in (model, expected))
    assert np.linalg.norm(actual - reference) < 0.35 * np.linalg.norm(reference)


@pytest.mark.parametrize("extra_token", ["word", "", "a\0b", "\udcff", 7, b"t0w1"])
def test_word2vec_list_matches_other_iterable(sentences, extra_token):
    corpus = [[], *sentences, [extra_token] * 5, ["rare", "t0w1"]]
    actual, expected = (Word2Vec(source, sg=1).wv for source in (corpus, tuple(corpus)))
    assert extra_token in actual.key_to_index
    assert actual.index_to_key == expected.index_to_key
    np.testing.assert_array_equal(actual.vectors, expected.vectors)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"sg": 0}, 1e-3),
        ({"sg": 1}, 2e-4),
        ({"sg": 1, "epochs": 1, "sample": 5e-4}, 1.5e-4),
        ({"sg": 1, "sample": 1e-5}, 1e-5),
        ({"sg": 1, "sample": 0}, 0),
    ],
)
def test_choose_sample_lowers_only_high_skipgram_threshold(options, expected):
    assert Word2Vec(**options)._choose_sample(np.array([10**7])) == pytest.approx(expected)


def test_sample_noise_weights_is_unbiased():
    word_counts, text_counts = 10_000 // np.arange(1, 2001), np.arange(2000) % 100 == 0
    samples = np.array(
        [
            _sample_noise_weights(
                text_counts, word_counts, SimpleNamespace(seed=seed, epochs=1, ns_exponent=0.75)
            )
            for seed in range(3000)
        ]
    )
    assert np.count_nonzero(samples, axis=1).max() < 300
    np.testing.assert_allclose(samples.mean(axis=0), word_counts**0.75, rtol=0.35)


def test_load_frees_vectors_without_garbage_collection(tmp_path, sentences):
    Word2Vec(sentences, epochs=1).wv.save(path := tmp_path / "words.kv", sep_limit=0)
    reference = weakref.ref(gensim.models.KeyedVectors.load(path).vectors)
    assert reference() is None
