import numpy as np


def make_token_lists(count, seed=0):
    """Generate Zipf-distributed texts of the words w0 to w69, each starting with w0."""
    rng = np.random.default_rng(seed)
    rows = (rng.zipf(1.3, rng.integers(1, 30)) % 70 for _ in range(count))
    return [["w0", *(f"w{i}" for i in row)] for row in rows]
