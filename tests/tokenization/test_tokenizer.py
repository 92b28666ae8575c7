import itertools
import pickle

import numpy as np
import pytest

import wordvane
from wordvane import Tokenizer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The mill.<br /><br />Tea<BR>cake", "the mill tea cake"),
        ("<a href=\"/x y\" title='a > b'\n hidden>a link</a> <b>W</b>ord", "a link word"),
        ("a<!-- b <i> -->c<script>if (x<y) z</script>d<style a=b>p {}</style>", "a c d"),
        ("if a <b and c> d, <Acme Corp> &lt;ACME&gt; 1<2", "if a b and c d acme corp acme 1 2"),
        ("one&lt;br /&gt;two", "one two"),
        ("Tea &amp; caf&eacute; isn&#39;t&#x0A;x&amp;nbsp;y", "tea café isn't x y"),
        ("R&D cats&notes &nope;", "r d cats notes nope"),
        ("see (https://t.co/Ab?x=1&amp;y) WWW.a.org pic.twitter.com/x and/or", "see and or"),
        ("ﬁne oﬄine Ｗｉｄｅ x²", "fine offline wide x²"),
        ("inter-\nesting hy\xad\r\n  phen CAPI- \nTALS", "interesting hyphen capitals"),
        ("Anglo-\nSaxon 1-\n2 pre- and post -\nwar end-\n", "anglo saxon 1 2 pre and post war end"),
        ("İstanbul", "istanbul"),
        ("L’eau qu'il jusqu'à dell'acqua d'hiver", "l eau qu il jusqu à dell acqua d hiver"),
        ("aujourd'hui O'Hara ma'am it's c'mon", "aujourd'hui o'hara ma'am it's c'mon"),
        ("河水很安静，面\n包师卖面包。iPhone手机", "河水 很 安静 面包师 卖 面包 iphone 手机"),
        ("私は学生です", "私 は 学生 です"),
        ("ภาษาไทยง่าย มากที่สุดในโลก", "ภาษา ไทย ง่าย มาก ที่สุด ใน โลก"),
        ("嘉珍 和 我 住在 同一條 巷子 ，", "嘉珍 和 我 住在 同一條 巷子"),
        ("The U.S. and U.S-led U.S.S.R., e.g.", "the u.s. and u.s. led u.s.s.r. e.g."),
        ("J.R.R.Tolkien l'U.E. U.S.'s т.е.", "j.r.r. tolkien l u.e. u.s.'s т.е."),
        ("it's.I plan B.Then A.I'm 3.5 a\x1ab", "it's i plan b then a i'm 3 5 a b"),
        ("سـلام \ufeb3\ufefc\ufee1 ـــ", "سلام سلام"),
        ("မြန်မာနိုင်ငံသည်။", "မြန်မာနိုင်ငံ သည်"),
        ("ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។", "ខ្ញុំ ស្រលាញ់ ប្រទេស កម្ពុជា"),
        ("한국어는 띄어 씁니다", "한국어는 띄어 씁니다"),
    ],
)
def test_tokenizer_words_rule_cleans_raw_text(text, expected):
    assert Tokenizer()(text) == expected.split()


def test_tokenizer_social_rule_keeps_hashtags_mentions_and_emoji():
    text = "@Ann me@x.org #River😀😀 ❤️ 👍🏽 👩‍👧 🇫🇷🇩🇪 # C# https://t.co/#x #北京奥运会"
    expected = "@ann me x org #river 😀 😀 ❤ 👍🏽 👩‍👧 🇫🇷 🇩🇪 c #北京奥运会"
    assert Tokenizer("social")(text) == expected.split()


def test_from_record_without_version_uses_version_1_rule():
    record = {"rule": "words", "lowercase": True, "phrases": [[["a", "b"]]]}
    tokenizer = Tokenizer.from_record(record)
    assert tokenizer("<br>ﬁn &amp; l’eau İ 面包师卖面包 a b") == [
        *["br", "ﬁn", "amp", "l'eau", "i\u0307", "面包师卖面包", "a_b"]
    ]
    assert tokenizer.record == record
    assert tokenizer.with_phrases([("br", "a_b")])("<br> a b") == ["br_a_b"]
    assert Tokenizer.from_record(Tokenizer().record)("<br>l’eau") == ["l", "eau"]
    with pytest.raises(wordvane.SettingError, match="version 4"):
        Tokenizer.from_record(record | {"version": 4})


@pytest.mark.parametrize("rule", ["words", "social"])
def test_from_record_keeps_version_2_rule(rule):
    record = {"rule": rule, "lowercase": True, "phrases": [], "version": 2}
    tokenizer = Tokenizer.from_record(record)
    unchanged = ["سـلام", "\ufeb3\ufefc\ufee1", "ខ្ញុំចង់ទៅផ្សារ"]
    assert tokenizer(f"<b>U.S.</b> {' '.join(unchanged)}") == ["u", "s", *unchanged]
    assert tokenizer.record == record


def test_located_finds_acronyms_and_folded_words():
    text = "U.S aid, سـلام U.S. aid"
    [located] = Tokenizer().located([text])
    assert [text[start:stop] for _, start, stop in located] == text.replace(",", "").split()


def test_located_returns_original_spans():
    text = '<a href="new">New, York</a>, l’Eau isn&#39;t www.fine.org ﬁne inter-\nesting cafe\u0301'
    [located] = Tokenizer(phrases=[[("new", "york")]]).located([text])
    written = ["New, York", "l", "Eau", "isn&#39;t", "ﬁne", "inter-\nesting", "cafe\u0301"]
    assert [text[start:stop] for _, start, stop in located] == written
    lemmas = Tokenizer(lambda text: text.replace("was", "be").split())
    assert lemmas.located(["it was so"]) == [[("it", 0, 2), ("be", 2, 2), ("so", 7, 9)]]


@pytest.mark.parametrize("rule", ["words", "social"])
def test_split_and_located_consistent_on_random_text(rule):
    fragments = (
        "a B é İ ﬁ l ' ’ _ - \n . / # @ 😀 面 包 ก <b> <br> < > &amp; &#10; &#233; www. http://"
    )
    fragments = [*fragments.split(" "), " ", " ", "\xad", "\u0301"]
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(fragments, rng.integers(12))) for _ in range(600)]
    tokenizer = Tokenizer(rule)
    assert tokenizer.split(texts) == list(map(tokenizer, texts))
    for text, located in zip(texts, tokenizer.located(texts), strict=True):
        assert all(0 <= start < stop <= len(text) for _, start, stop in located), text
        assert [start for _, start, _ in located] == sorted(start for _, start, _ in located)


def test_keeping_preserves_tokens_after_pickling():
    vocabulary = wordvane.Vocabulary(["e-mail", "river_NOUN", "AT&T", "同一條"])
    tokenizer = pickle.loads(pickle.dumps(Tokenizer().keeping(vocabulary)))
    tokens = tokenizer("E-mail river_NOUN, boat_NOUN AT&amp;T x-ray 同一條")
    assert tokens == ["e-mail", "river_NOUN", "boat_noun", "AT&T", "x", "ray", "同一條"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t STOP, e-mail 'me'!", ["don't", "stop", "e", "mail", "me"]),
        ("नमस्ते दुनिया। שָׁלוֹם", ["नमस्ते", "दुनिया", "שָׁלוֹם"]),
        ("cafe\u0301 CAFÉ", ["café", "café"]),
        ("ΟΔΟΣ Привет 東京、大阪", ["οδος", "привет", "東京", "大阪"]),
        ("می\u200cخواهم new_york __init__ 42", ["می\u200cخواهم", "new_york", "init", "42"]),
        ("\ufeffa\xa0b\u2028c ❤️ hy\xadphen", ["a", "b", "c", "hyphen"]),
        (" ... ", []),
    ],
)
def test_tokenizer_words_rule_across_scripts(text, tokens):
    assert Tokenizer()(text) == tokens


@pytest.mark.parametrize("seed", range(5))
def test_encode_whitespace_rule_matches_str_split(seed):
    rng = np.random.default_rng(seed)
    alphabet = list("aB.é \t\n\r\xa0\u2003\x1c\x85")
    texts = ["".join(rng.choice(alphabet, rng.integers(0, 20))) for _ in range(100)]
    words, ids, offsets = Tokenizer("whitespace").encode(texts)
    tokens = words.take(ids).to_pylist()
    assert [tokens[a:b] for a, b in itertools.pairwise(offsets)] == [t.split() for t in texts]


@pytest.mark.parametrize("rule", ["words", "whitespace"])
def test_encode_independent_of_batch_size(rule):
    rng = np.random.default_rng(0)
    alphabets = ["aΣİß語9 .,-\t\n\x1f\xa0\0\ufeff😀", "aéΣ語 .'’_\u0301\u093e\u200d\xad"]
    texts = ["".join(a[i] for i in rng.integers(len(a), size=12)) for a in alphabets * 400]
    tokenizer = wordvane.Tokenizer(rule)
    words, ids, offsets = tokenizer.encode([*texts, *(f"filler{n}" for n in range(1000))])
    tokens = [words[i].as_py() for i in ids.tolist()]
    assert list(map(tokenizer, texts)) == [
        tokens[a:b] for a, b in itertools.pairwise(offsets[:801])
    ]
    with pytest.raises(wordvane.SettingError, match="not Unicode"):
        tokenizer("half \ud83d")


@pytest.mark.parametrize("rule", ["words", "social", "whitespace"])
def test_split_many_ascii_chunks_matches_single_texts(rule):
    tokenizer = wordvane.Tokenizer(rule)
    texts = ["U.S. caf&eacute; l'eau", "ÉTÉ, ﬁn #tag 😀", " ", "Don’t É.U."]
    filler = " ".join(f"W{index}," for index in range(2000))
    assert tokenizer.split([*texts, filler])[:-1] == list(map(tokenizer, texts))
