"""Detection of a corpus's function words, which are uninformative as labels."""

import numpy as np
import stopwordsiso
from numpy.typing import NDArray

from wordvane.corpus.corpus import END_TOKEN, START_TOKEN, Corpus
from wordvane.tokenization.token_batch import PHRASE_JOINER

# The English list of Stopwords ISO has hundreds of content words, such as "world", "research" and
# "home", so English has only the closed word classes.
_ENGLISH_WORDS = """
    a an the this that these those each every either neither some any no all both few many much
    more most less least several such other others another own same enough
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves one thou thee thy
    who whom whose which what whatever whichever whoever when whenever where wherever why how
    anybody anyone anything everybody everyone everything nobody none nothing somebody someone
    something
    be am is are was were been being have has had having do does did doing can cannot could may
    might must ought shall should will would
    about above across after against along amid among amongst around as at before behind below
    beneath beside besides between beyond by despite down during except for from in inside into
    near of off on onto out outside over per since through throughout till to toward towards under
    until unto up upon via with within without
    and or nor but yet so if unless because although though while whilst whereas whether than
    not never also too very quite rather just only even still already again ever here there then
    now thus hence therefore however moreover furthermore nevertheless otherwise instead indeed else
    i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd she's
    she'll she'd it's it'll they're they've they'll they'd that's there's here's what's who's let's
    isn't aren't wasn't weren't haven't hasn't hadn't don't doesn't didn't can't couldn't won't
    wouldn't shouldn't mustn't ain't s t d m ll re ve n't 's
"""
# Function words dominate the top frequency ranks, so those identify the languages.
_TOP_WORD_COUNT = 1000
# A list is selected if it adds this fraction of the tokens to earlier lists.
_MIN_ADDED_COVERAGE = 0.05
# A further language needs this many words, since one may be a content word of the first.
_MIN_ADDED_WORDS = 3
# Below this total coverage the text's language has no list, and frequency decides.
_MIN_TOTAL_COVERAGE = 0.15
_MIN_FREQUENCY = 0.002
_MIN_RATIO_TO_MEDIAN = 20


def find_function_words(corpus: Corpus) -> NDArray[np.bool_]:
    """Return a mask of the vocabulary's function words, in whichever languages the text has.

    The languages are those whose stop word lists cover the most tokens. In a language without a
    list, the words that are far more frequent than the rest are taken instead.
    """
    frequencies = corpus.vocabulary.frequencies()
    top_ids = np.argsort(-frequencies, kind="stable")[:_TOP_WORD_COUNT]
    top_words = [corpus.words[word_id].lower() for word_id in top_ids.tolist()]
    word_lists = [
        set(_ENGLISH_WORDS.split()) if language == "en" else stopwordsiso.stopwords(language)
        for language in sorted(stopwordsiso.langs())
    ]
    # The frequency of each top word in each list, until a selected list covers that word.
    uncovered = frequencies[top_ids] * [[w in words for w in top_words] for words in word_lists]
    function_words, total_coverage = {START_TOKEN.lower(), END_TOKEN.lower()}, 0.0
    while True:
        min_word_count = _MIN_ADDED_WORDS if total_coverage else 1
        has_enough_words = np.count_nonzero(uncovered, axis=1) >= min_word_count
        coverages = uncovered.sum(axis=1) * has_enough_words
        best = int(coverages.argmax())
        if coverages[best] < _MIN_ADDED_COVERAGE:
            break
        function_words |= word_lists[best]
        total_coverage += coverages[best]
        uncovered[:, uncovered[best] > 0] = 0
    mask = np.array(
        [function_words.issuperset(word.lower().split(PHRASE_JOINER)) for word in corpus.words]
    )
    if total_coverage < _MIN_TOTAL_COVERAGE:
        median = np.median(frequencies[frequencies > 0])
        mask |= frequencies >= max(_MIN_FREQUENCY, _MIN_RATIO_TO_MEDIAN * median)
    return mask
