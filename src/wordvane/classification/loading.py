"""`load_classifier`, which opens native files and fastText's supervised models."""

from wordvane.classification.classifier import Classifier
from wordvane.classification.fasttext_model import make_fasttext_classifier
from wordvane.classification.linear_model import read_native_classifier
from wordvane.formats.api import open_source
from wordvane.formats.fasttext_file import read_fasttext_file
from wordvane.formats.source import LoadConfig, check_path
from wordvane.io.file_types import FileType
from wordvane.utils.types import PathLike


def load_classifier(source: PathLike) -> Classifier:
    """Load a classifier that wordvane saved, or a supervised fastText model (.bin or .ftz).

    The format is detected from the content. No code in a file is executed.

    Args:
        source: A file, a URL, or "hf:owner/repo/file".

    Returns:
        The classifier. A fastText model's labels lose their `__label__` prefix.

    Raises:
        FileError: If the file is missing or corrupt, or is not a classifier.
        ResourceError: If the model does not fit in memory.
    """
    name = check_path("source", source)
    if name.startswith("hf:"):  # `load` would convert the download to word vectors
        from wordvane.formats.hub import download_model

        name = download_model(name, None).path
    with open_source(name, LoadConfig()) as file:
        if file.stream.content_type is FileType.NATIVE:
            return read_native_classifier(file)
        if file.stream.content_type is not FileType.FASTTEXT:
            raise file.make_error("it is neither wordvane's classifier nor a fastText model")
        model = read_fasttext_file(file)
        if not model.is_supervised:
            raise file.make_error("it has word vectors but no labels: open it with wordvane.load")
        return make_fasttext_classifier(model.copy_into_memory())
