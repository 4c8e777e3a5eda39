"""What one column says about another."""

import numpy as np

from cfcore.data.reading.column import Column
from cfcore.data.reading.values import is_scale


def count_pairs(first: Column, second: Column) -> int:
    """How many distinct pairs of values two columns hold."""
    pairs = np.sort(first.codes.astype(np.int64) << 32 | second.codes)
    return int(np.count_nonzero(np.diff(pairs))) + 1


def describes(column: Column, owner: Column) -> bool:
    """Whether each owner has one value in `column`, as a user has an age."""
    value = np.empty(len(owner.texts), column.codes.dtype)

    def holds(rows: slice) -> bool:
        value[owner.codes[rows]] = column.codes[rows]
        return np.array_equal(value[owner.codes[rows]], column.codes[rows])

    return holds(slice(1000)) and holds(slice(None))  # The first rows mostly tell that it is not so.


def is_attribute(column: Column, ids: list[Column], repeats: int = 5) -> bool:
    """Whether a column tells of the user or the item, and not of the pair. That shows only where ids repeat."""
    return (
        any(len(each) > len(each.texts) + repeats and describes(column, each) for each in ids) and len(column.texts) > 1
    )


def numbers_orders(column: Column, users: Column) -> bool:
    """Whether a column gathers rows into many groups that each have one user."""
    is_grouping = len(users.texts) > 1 and 10 < len(column.texts) < 0.9 * len(column)
    return is_grouping and describes(users, column) and not is_scale(column)
