"""Run the wide benchmark, and print its table.

Words on the command line pick the rows whose title has one of them, and "pages" picks the pages.
"""

import sys
from itertools import chain

from benchmarks.common import print_table
from benchmarks.wide.inputs import GROWTH, input_folder
from benchmarks.wide.measuring import Measured, measure_features
from benchmarks.wide.pages import measure_pages

# Below this much, a rise of memory depends more on the allocator than on the work.
_LEAST_GIGABYTES = 0.02
_HEADINGS = [
    "Work",
    "Small",
    "Large",
    "Growth in time",
    "Memory on large",
    "Growth in memory",
    "Against the obvious way",
]


def _row(title: str, small: Measured, large: Measured) -> list[str]:
    """Return the cells of one feature or page."""
    time_growth = f"{large.run.seconds / small.run.seconds:.1f}"
    memory_growth = large.run.gigabytes / max(small.run.gigabytes, _LEAST_GIGABYTES)
    ratios = [
        f"{measured.run.seconds / measured.obvious_seconds:.2f}×"
        for measured in (small, large)
        if measured.obvious_seconds
    ]
    return [
        title,
        f"{small.run.seconds:.3f} s",
        f"{large.run.seconds:.3f} s",
        f"{time_growth}, quadratic" if large.is_quadratic else time_growth,
        f"{large.run.gigabytes:.2f} GB",
        f"{memory_growth:.1f}",
        " and ".join(ratios),
    ]


def main() -> None:
    """Measure the features and then the pages on both inputs."""
    arguments = input_folder(1), input_folder(GROWTH), sys.argv[1:]
    results = chain(measure_features(*arguments), measure_pages(*arguments))
    print_table("Every feature", _HEADINGS, (_row(*result) for result in results))


if __name__ == "__main__":
    main()
