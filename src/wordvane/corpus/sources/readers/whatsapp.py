"""WhatsApp chat exports, from Android and from iOS."""

import re
from collections.abc import Iterator

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.limits import LineBuffer, iter_bounded_lines
from wordvane.io.encoding import open_text
from wordvane.io.streams import InputStream

_MESSAGE_START = re.compile(
    r"[\u200e\u200f]?\[?(?P<date>\d{1,4}[./-]\d{1,2}[./-]\d{1,4})\.?,?\s"
    r"(?P<time>\d{1,2}[:.]\d\d(?:[:.]\d\d)?)\s?(?P<period>[ap]\.?\s?m\.?)?(?:\]|\s[-–])\s"
    # A notice from the app has no sender, but it can quote a group name that contains a colon.
    r"(?:(?P<sender>[^:\"“]{1,80}):(?:\s|$))?",
    re.IGNORECASE,
)
# iOS starts each notice with a left-to-right mark. Android uses angle brackets in any language.
_PLACEHOLDER = re.compile(
    r"\u200e(?:<[^<>]*>|[^\n\u200e]* omitted)$|\A\u200e.*|\A<[^<>]*>$|<This message was edited>$"
    r"|\A\S+\.(?:jpe?g|png|webp|gif|mp[34]|opus|m4a|pdf|vcf|docx?|xlsx?) \([^()]*\)$"
    r"|\A(?:This message was deleted|You deleted this message"
    r"|Missed (?:voice|video) call|null)\.?$",
    re.MULTILINE,
)
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")


def read_whatsapp(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield each message with its date and sender. An attachment is an empty document."""
    name = stream.location
    message = LineBuffer(name, options)
    fields: dict[str, str] = {}

    def finish_message() -> Iterator[Document]:
        text = _PLACEHOLDER.sub("", message.pop_text()).strip()
        if fields:
            yield Document(text, fields)

    with open_text(stream, name, options.encoding) as file:
        for line in iter_bounded_lines(file, name, options):
            if start := _MESSAGE_START.match(line):
                yield from finish_message()
                fields = _parse_fields(start) if start["sender"] else {}
            message.append(line[start.end() if start else 0 :].rstrip("\r\n"))
    yield from finish_message()


def _parse_fields(start: re.Match[str]) -> dict[str, str]:
    """Return the fields. The date keeps its order, which only the whole column can decide."""
    period = f" {start['period'][0].upper()}M" if start["period"] else ""
    return {
        "date": f"{start['date']} {start['time'].replace('.', ':')}{period}",
        "sender": " ".join(_DIRECTION_MARKS.sub("", start["sender"]).split()),
    }
