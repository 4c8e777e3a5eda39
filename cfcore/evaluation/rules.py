"""The rules of a test: what counts as a hit, and what it is ranked against."""

from dataclasses import dataclass

from cfcore.data.statistics import HEAD_SHARE
from cfcore.params import Settings, param, seed_param

# The groups of cases that every metric is reported on where it can be, with their captions.
SEGMENTS = {"all": "All items", "head": "Short head", "tail": "Long tail"}
# These groups are reported too where repeats are included.
REPEAT_SEGMENTS = {"new": "Not had before", "repeat": "Repeats"}


@dataclass(frozen=True, kw_only=True)
class Rules(Settings):
    """The settings of a test, apart from its split and its models.

    A case is a held-out rating that is high enough to count as a hit when a model finds its item.
    Each field's declaration has its label and the sentence that explains it to users.
    """

    relevant: float | None = param(
        None,
        "Relevant from",
        "A held-out rating of at least this is one that the models should find. "
        "Auto is the highest value that a tenth of the ratings reach.",
        unset="auto",
        on_implicit=(None,),
        of_one_data_set=True,
    )
    head_share: float = param(
        HEAD_SHARE,
        "Head share",
        "The short head is the fewest most-rated items that hold this share of the ratings.",
        limits=(0.0, 1.0),
        steps=(0.1, 0.2, 0.25, HEAD_SHARE, 0.4, 0.5, 0.6, 0.8),
    )
    negatives: int = param(
        1000,
        "Random items (negatives)",
        "How many unrated items a held-out one is ranked against, unless it is against all.",
        limits=(1, 10**7),
        steps=(10, 50, 100, 200, 500, 1000, 2000),
    )
    sampling: str = param(
        "exact",
        "Sampling",
        "Exact averages over all possible draws. Drawn takes one, and scores only the drawn items.",
        choices={"exact": "Exact", "drawn": "Drawn"},
    )
    max_n: int = param(
        20,
        "Longest list",
        "The curves run from N = 1 to this.",
        limits=(1, 1000),
        steps=(5, 10, 20, 30, 50),
    )
    seed: int = seed_param("Seed for sampling and intervals")
    repeats: str = param(
        "exclude",
        "Repeats",
        "Whether items that a user had before may be listed again. "
        "In a test by time, they then count as hits too.",
        choices={"exclude": "Only new", "include": "Repeats too"},
        of_one_data_set=True,
    )
    runs: int = param(
        1,
        "Runs",
        "Repeats the test with further seeds for the split and the models, and averages over them.",
        limits=(1, 50),
        steps=(1, 2, 3, 5, 10),
    )
    users: int | None = param(
        None,
        "Test users",
        "Tests a random sample of this many users. The models still learn from everyone.",
        limits=(1, 10**9),
        steps=(100, 300, 1000, 3000, 10_000, 30_000, 100_000),
        unset="all",
        of_one_data_set=True,
    )
    test_scale: str = param(
        "ask",
        "Test file's scale",
        "What to do with test ratings that seem to be on another scale than the data.",
        choices={"ask": "Ask", "convert": "Convert them", "keep": "Take them as they are"},
        of_one_data_set=True,
    )
