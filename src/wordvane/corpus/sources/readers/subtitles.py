"""Extraction of the spoken text of subtitles and captions."""

import collections
import itertools
import re
from collections.abc import Iterator

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.limits import read_document_bytes
from wordvane.io.encoding import decode_bytes
from wordvane.io.parser_memory import reserve_parser_memory
from wordvane.io.streams import InputStream, wrap_read_errors

# Comments, styles, cue identifiers and word timestamps, which pysubs2 would treat as speech.
_VTT_METADATA = re.compile(
    r"(?<=\n\n)(?:NOTE|STYLE|REGION)\b.*(?:\n(?!.*-->).+)*|^.+(?=\n.*-->)|<[\d:.]+>", re.MULTILINE
)
_SOUND_DESCRIPTION = re.compile(
    r"\[[^\[\]]*\]:?|\([A-Z][A-Z\s,'-]+\):?|^[-\s]*\([^()]*\)$", re.MULTILINE
)
_SPEAKER_LABEL = re.compile(r"(?:[->]+ ?)?([^\W\d_][^:!?]{0,59}):(?: |$)")
_MAX_SPEAKER_WORDS = 6
# A capitalized label that starts this many lines is a speaker, even if most cues have no label.
_MIN_SPEAKER_COUNT = 3
# In rolling captions, at least this fraction of the cues extend or shorten the previous one.
_MIN_ROLLING_RATE = 0.25
_COPY_COUNT = 32

type _Cue = list[str]


def read_subtitles(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield one document with a line per cue, without times, styles, speakers and sounds."""
    from pysubs2 import SSAFile

    name = stream.location
    data = read_document_bytes(stream, options, copy_count=_COPY_COUNT)
    with reserve_parser_memory(_COPY_COUNT * len(data), name, options.max_text_bytes):
        text = re.sub(r"\r\n?", "\n", decode_bytes(data, options.encoding, name)).lstrip()
        is_vtt = text.startswith("WEBVTT")
        if is_vtt:
            text = _VTT_METADATA.sub("", text)
        with wrap_read_errors(f"{name} as subtitles"):
            events = (
                SSAFile.from_string(text, "vtt" if is_vtt else None).get_text_events()
                if text
                else []
            )
        cues = list(filter(None, (_split_cue(event.plaintext) for event in events)))
        # Only automatic captions, which always roll, have a timestamp for each word.
        if (is_vtt and "<c>" in text) or _are_rolling(cues):
            cues = _remove_overlaps(cues)
        lines = [" ".join(filter(None, cue)) for cue in _remove_speakers(cues)]
    yield Document("\n".join(filter(None, lines)), {})


def _split_cue(text: str) -> _Cue:
    lines = _SOUND_DESCRIPTION.sub(" ", text).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]


def _count_overlap_words(previous: _Cue, cue: _Cue) -> int:
    """Count the first words of `cue` that repeat the last lines of `previous`."""
    words = " ".join(cue).split()
    suffixes = (" ".join(previous[index:]).split() for index in range(len(previous)))
    return next((len(suffix) for suffix in suffixes if words[: len(suffix)] == suffix), 0)


def _are_rolling(cues: list[_Cue]) -> bool:
    """Identical neighbors are no evidence, because people repeat themselves."""
    rolling_count = sum(
        previous != cue and _count_overlap_words(previous, cue) > 0
        for previous, cue in itertools.pairwise(cues)
    )
    return rolling_count >= max(2, _MIN_ROLLING_RATE * len(cues))


def _remove_overlaps(cues: list[_Cue]) -> list[_Cue]:
    return [
        [" ".join(" ".join(cue).split()[_count_overlap_words(previous, cue) :])]
        for previous, cue in itertools.pairwise([[], *cues])
    ]


def _is_name(label: str) -> bool:
    """Return whether `label` could be a name, as opposed to a clause such as "He said"."""
    words = label.partition("(")[0].split()
    return len(words) == 1 or not words[-1].islower()


def _remove_speakers(cues: list[_Cue]) -> list[_Cue]:
    """Remove "Name:" from the start of lines, if the file as a whole uses such labels."""
    matches = filter(None, map(_SPEAKER_LABEL.match, itertools.chain.from_iterable(cues)))
    counts = collections.Counter(
        match[1] for match in matches if len(match[1].split()) <= _MAX_SPEAKER_WORDS
    )
    is_transcript = counts.total() >= max(2, len(cues) / 2)
    has_uppercase_labels = sum(count for label, count in counts.items() if label.isupper()) >= 2
    speakers = {
        label
        for label, count in counts.items()
        if (is_transcript and (count > 1 or _is_name(label)))
        or (has_uppercase_labels and label.isupper())
        or (count >= _MIN_SPEAKER_COUNT and label.istitle())
    }

    def remove_speaker(line: str) -> str:
        match = _SPEAKER_LABEL.match(line)
        return line[match.end() :] if match and match[1] in speakers else line

    return [list(map(remove_speaker, cue)) for cue in cues]
