import itertools

import numpy as np
import pytest

from wordvane.utils.batching import batch_by_size


@pytest.mark.parametrize("seed", range(20))
def test_batch_by_size_yields_maximal_batches(seed):
    def get_key(item):
        return item % 3 == 0

    items = np.random.default_rng(seed).integers(1, 14, 60).tolist()
    batches = list(batch_by_size(items, float, 10, get_key))
    assert [item for batch in batches for item in batch] == items
    for batch in batches:
        assert len(batch) == 1 or sum(batch) <= 10
        assert len(set(map(get_key, batch))) == 1
    for batch, (next_item, *_) in itertools.pairwise(batches):
        assert sum(batch) + next_item > 10 or get_key(batch[0]) != get_key(next_item)
