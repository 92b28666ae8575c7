"""gensim's sample files, which are found in an installed gensim or downloaded on first use."""

import hashlib
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from wordvane.compat import INTERFACE_VERSIONS
from wordvane.compat.gensim import utils
from wordvane.compat.gensim._errors import translate_file_errors
from wordvane.formats.output import open_output
from wordvane.io.streams import wrap_read_errors
from wordvane.utils.progress import log_info, warn

DOWNLOAD_BASE_URL = (
    f"https://raw.githubusercontent.com/piskvorky/gensim/{INTERFACE_VERSIONS['gensim']}"
    "/gensim/test/test_data"
)
# Only these names are requested, because programs also pass `datapath` their own file names.
SHA256_BY_FILE_NAME = {
    "lee.cor": "a878f9a58f6743c32985c56c2f2f75988386216b38a4023a01fd3bcf7884d93e",
    "lee_background.cor": "5d78d6dafd953bbf65797bef09a9ffb9ec430583381be705f8fd460000f370fb",
    "questions-words.txt": "8c29b3332afc46f3fb8be04cb5297bf96f39aa7131272dff57869b4485b22a36",
    "simlex999.txt": "d5e0501971478a511430ee880bd0121e94ac701ba86d90544d83e6d2ba3db05d",
    "wordsim353.tsv": "f92a022fc2537793a15bc3a8c162ebcd74990e033a228bb6388cb71e4c0b1e1d",
}
_SAMPLE_SUBDIRECTORY = Path("test", "test_data")


class PackagePath(list[str]):
    """The adapter's `__path__`, whose item 0 has the Lee corpus in test/test_data.

    gensim's Doc2Vec tutorial opens the corpus through `gensim.__path__[0]`. The import system
    iterates over the list instead, so it finds the adapter's modules and downloads nothing.
    """

    def __getitem__(self, index: Any) -> Any:
        if index != 0:
            return super().__getitem__(index)
        try:
            for file_name in ("lee_background.cor", "lee.cor"):
                fetch_sample_file(file_name)
        except OSError as error:  # the caller may not need the files
            warn(str(error))
        return str(_find_package_directory())


def fetch_sample_file(file_name: str) -> Path:
    """Return the path of a sample file, after downloading it if it is known and absent.

    Raises:
        OSError: If the download fails or has the wrong checksum.
    """
    path = _find_package_directory() / _SAMPLE_SUBDIRECTORY / file_name
    if file_name not in SHA256_BY_FILE_NAME or path.exists():
        return path
    url = f"{DOWNLOAD_BASE_URL}/{file_name}"
    log_info(f"Downloading {url}.")
    try:
        with translate_file_errors(), wrap_read_errors(url), utils.open(url, "rb") as source:
            data = source.read()
    except (OSError, ValueError, EOFError) as error:
        raise OSError(f"{error}; to work offline, copy gensim's {file_name} to {path}") from error
    if hashlib.sha256(data).hexdigest() != SHA256_BY_FILE_NAME[file_name]:
        raise OSError(f"the download of {url} has the wrong SHA-256 checksum")
    with translate_file_errors(), open_output(path) as file:
        file.write(data)
    return path


def _find_package_directory() -> Path:
    """Return the directory of an installed gensim, without importing it, or else of the cache."""
    from wordvane.compat.gensim import downloader

    spec = PathFinder.find_spec("gensim")
    if spec and spec.origin and (Path(spec.origin).parent / _SAMPLE_SUBDIRECTORY).is_dir():
        return Path(spec.origin).parent
    cache_directory = Path(downloader.BASE_DIR, "samples")
    (cache_directory / _SAMPLE_SUBDIRECTORY).mkdir(parents=True, exist_ok=True)
    return cache_directory
