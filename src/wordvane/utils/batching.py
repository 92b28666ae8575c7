"""Splitting ranges and iterables into batches."""

import itertools
from collections.abc import Callable, Iterable, Iterator


def ceil_divide(numerator: int, denominator: int) -> int:
    """Divide two integers exactly, rounding up."""
    return -(-numerator // denominator)


def round_up(value: int, multiple: int) -> int:
    """Round `value` up to a multiple of `multiple`."""
    return ceil_divide(value, multiple) * multiple


def make_slices(length: int, size: int) -> list[slice]:
    """Split `range(length)` into consecutive slices of `size` items; the last may be shorter.

    A fixed `size` makes floating-point sums independent of the number of workers.
    """
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def batch_by_size[T](
    items: Iterable[T],
    get_size: Callable[[T], float],
    max_size: float,
    key: Callable[[T], object] = lambda item: None,
) -> Iterator[list[T]]:
    """Group consecutive items into batches of bounded total size.

    Args:
        items: The items, whose order is preserved.
        get_size: Returns the size of an item.
        max_size: The maximum total size of a batch. A larger item is a batch by itself.
        key: Items with different keys never share a batch.

    Yields:
        Non-empty lists of items.
    """
    for _, group in itertools.groupby(items, key):
        batch: list[T] = []
        total_size = 0.0
        for item in group:
            size = get_size(item)
            total_size += size
            if batch and total_size > max_size:
                yield batch
                batch, total_size = [], size
            batch.append(item)
        yield batch


def pop_each[T](items: list[T]) -> Iterator[T]:
    """Yield `items` in order, removing each from the list so that it can be freed after use."""
    items.reverse()
    while items:
        yield items.pop()
