"""Validation of the corpus options, beyond the types and ranges that they declare."""

from collections.abc import Iterable, Mapping

from wordvane.exceptions import Option, SettingError
from wordvane.io.encoding import check_encoding
from wordvane.options.corpus import CorpusOptions
from wordvane.options.schema import apply_defaults, get_option_specs, validate_options
from wordvane.vectors.query_validation import to_word_list

# These are harmless for a source that is already tokenized or counted.
_ALWAYS_APPLICABLE = frozenset({"encoding", "keep_text", "keep_fields"})


def resolve_corpus_options(options: CorpusOptions) -> CorpusOptions:
    """Validate `options`, and return a copy in which every key is present.

    Raises:
        SettingError: If an option is invalid, or two options conflict.
    """
    validated = validate_options(CorpusOptions, options, "read_corpus")
    resolved = apply_defaults(CorpusOptions, {"keep_text": False, **validated})
    if resolved["min_count"] == 0:  # gensim's convention for no minimum
        resolved["min_count"] = 1
    if resolved["documents"] and resolved["document_per"] == "line":
        raise SettingError(
            Option("document_per", "line"), " cannot be combined with ", Option("documents", True)
        )
    for name in ("where", "field_types"):
        if not isinstance(value := resolved[name], Mapping | None):
            raise SettingError(f"{name} must be a dict of fields and values, got {value!r}")
    if (names := resolved["keep_fields"]) is not None:
        if not isinstance(names, Iterable):
            raise SettingError(f"keep_fields must be a list of field names, got {names!r}")
        resolved["keep_fields"] = [names] if isinstance(names, str) else list(names)
    check_encoding(resolved["encoding"])
    for list_name in ("stop_words", "connector_words"):
        words = resolved[list_name]
        if isinstance(words, str):
            raise SettingError(
                f"{list_name} must be a list of strings, got {words!r:.60}; "
                "for a file, use read_word_list(path)"
            )
        resolved[list_name] = tuple(to_word_list(words))
    _check_phrase_options(resolved)
    return resolved


def _check_phrase_options(options: CorpusOptions) -> None:
    threshold = options["phrase_threshold"]
    if options["phrase_score"] == "npmi" and threshold is not None and threshold > 1:
        raise SettingError(
            Option("phrase_threshold", threshold),
            " exceeds 1, the maximum NPMI; for word2vec's score, use ",
            Option("phrase_score", "ratio"),
        )
    if not options["phrases"] and (options["connector_words"] or options["phrase_score"] != "npmi"):
        name = "connector_words" if options["connector_words"] else "phrase_score"
        raise SettingError(Option(name), " requires phrase detection, as in ", Option("phrases", 1))


def find_non_default_options(options: CorpusOptions) -> set[str]:
    """Return the names of the options that would change how text is read or filtered."""
    specs = get_option_specs(CorpusOptions)
    return {
        name
        for name, value in resolve_corpus_options(options).items()
        if name not in _ALWAYS_APPLICABLE
        and value is not None
        # A data frame cannot be compared with `!=`, but its option has no default.
        and (specs[name].info.default is None or value != specs[name].info.default)
    }
