import pytest

from wordvane.corpus import builder, documents, selection, serialization
from wordvane.corpus.sources import text_files


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[False, True], ids=["default_shards", "small_shards"])
def small_shards(request, monkeypatch):
    """Run the test twice: as usual, and with shards and blocks of only a few bytes."""
    if request.param:
        monkeypatch.setattr(builder, "_SHARD_BYTES", 16)
        monkeypatch.setattr(builder, "_MIN_SHARD_BYTES", 16)
        monkeypatch.setattr(text_files, "_SEARCH_BLOCK_SIZE", 5)
        monkeypatch.setattr(text_files, "WRAP_SAMPLE_BYTES", 8)
        monkeypatch.setattr(selection, "_PARTITION_BYTES", 200)
        monkeypatch.setattr(documents, "_BLOCK_BYTES", 50)
        monkeypatch.setattr(serialization, "_IDS_PER_BLOCK", 7)
        monkeypatch.setattr(serialization, "_STRING_BLOCK_BYTES", 30)
