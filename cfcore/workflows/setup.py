"""The set-up of a test: its split and rules, and who takes part."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.dates import zone_of
from cfcore.data.reading import File, read_frame
from cfcore.data.recipe import Loaded
from cfcore.data.splits import SPLITS, default_split
from cfcore.errors import InputError
from cfcore.evaluation.list_files import systems_in
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.outside_lists import lists_spec
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Failure, Result, Study
from cfcore.models.registry import DEFAULT_MODEL, MODELS, ModelSpec, paper_lineup
from cfcore.runtime.cache import key_of
from cfcore.text import plural
from cfcore.workflows.neighbors import with_similarity

Table = str | Path | File | pd.DataFrame
_QUICK_FOR_EASE = (
    12_000  # Its fit grows with the cube of the items, and takes about ten seconds at this many.
)


@dataclass(frozen=True)
class NamedSetup:
    title: str
    summary: str
    split: str
    protocol: str


NAMED_SETUPS = {
    "paper": NamedSetup(
        "As in the paper",
        "Hides random ratings, and ranks each among a sample of unrated items.",
        "holdout",
        "sampled",
    ),
    "production": NamedSetup(
        "As in production",
        "Learns from the past, and ranks the whole catalogue for what came next.",
        "time",
        "full",
    ),
}


def default_setup(data: Dataset) -> NamedSetup:
    """Return the set-up that the dashboard, the command and Python all start from."""
    return next(each for each in NAMED_SETUPS.values() if each.split == default_split(data))


def opening_lineup(data: Dataset, in_time: bool, repeats: bool) -> list[ModelSpec]:
    """The yardsticks that suit the test, PureSVD, and a strong model."""
    yardstick = "trending" if in_time else "rp3beta" if data.implicit else "corngbr"
    strong = "ease" if len(data.items) <= _QUICK_FOR_EASE else "graph"
    return [
        MODELS.parse(name, data.implicit)
        for name in ("toppop", yardstick, *["buy_again"] * repeats, "puresvd", strong)
    ]


def every_similarity(spec: ModelSpec) -> list[ModelSpec]:
    """A kNN model under each similarity. For any other model, item kNN is taken."""
    knn = with_similarity(spec)
    names = map(str, knn.param("similarity").options(knn.implicit))
    return [knn.changed("similarity", name).with_values({"similarity": name}) for name in names]


def _name_of(table: Table, otherwise: str) -> str:
    return (
        otherwise
        if isinstance(table, pd.DataFrame)
        else table.name
        if isinstance(table, File)
        else str(table)
    )


def outside_lists(name: str, table: Table) -> list[ModelSpec]:
    """Return an entry for the line-up for each system in a table of user, item, and a rank or a score."""
    if not name.strip() or name.partition(":")[0].lower() in MODELS:
        raise InputError(f"Lists cannot be called '{name}'. Give them a name that no model has.")
    frame = (
        table
        if isinstance(table, pd.DataFrame)
        else read_frame(table if isinstance(table, File) else Path(table))
    )
    return [lists_spec(name, lists) for lists in systems_in(_name_of(table, f"{name}.csv"), frame)]


@dataclass(frozen=True, eq=False)
class Setup:
    """Everything about a test but its models. `test_name` stands for a test file, which replaces the `split`."""

    loaded: Loaded
    split: str
    test_name: str | None
    study: Study
    test_strays: int = 0  # How many stray ratings were left out of the test file.

    @staticmethod
    def of(loaded: Loaded, split: str | None, test: Table | None, rules: Rules) -> "Setup":
        """Make the split of a SPEC, or else the data's default one, unless there is a `test` table."""
        split = split or default_split(loaded.data)
        if test is None:
            return Setup(loaded, split, None, Study(loaded.split(split), rules))
        reading = loaded.read_test(test)
        study = Study(loaded.split(split, reading.data, rules.test_scale), rules)
        return Setup(loaded, split, _name_of(test, "test.csv"), study, reading.stray_count)

    @property
    def stray_count(self) -> int:
        """The number of stray ratings that were left out of the data and of the test file."""
        reading = self.loaded.reading
        return self.test_strays + (reading.stray_count if reading else 0)

    @property
    def notes(self) -> list[str]:
        """What became of the test file's ratings, where that is worth knowing."""
        strays = (
            [f"Left out {plural(self.test_strays, 'stray rating')} of the test file."]
            if self.test_strays
            else []
        )
        return [*self.study.split.notes, *strays]

    def with_rules(self, rules: Rules) -> "Setup":
        return replace(self, study=Study(self.study.split, rules))

    def for_models(self, specs: Sequence[ModelSpec]) -> "Setup":
        """Return the set-up with a single run, if neither the split nor any of the models is random."""
        if self.study.split.is_random or any(spec.settings.has_seed for spec in specs):
            return self
        return self.with_rules(replace(self.study.rules, runs=1))

    @property
    def default_recall(self) -> str:
        """The name of the recall that decides who wins, unless another metric is chosen."""
        protocol = default_setup(self.study.split.data).protocol
        return RECALLS[protocol if protocol in self.study.protocols else "sampled"].name

    @property
    def default_lineup(self) -> list[ModelSpec]:
        """The models to compare where none are named.

        For a log that is tested in time those are the dashboard's, and otherwise the paper's.
        """
        data = self.loaded.data
        if not (data.is_dated_log and self.study.split.splitter.in_time):
            return paper_lineup(data.implicit)
        return [
            *opening_lineup(data, True, self.study.repeats),
            MODELS.parse(DEFAULT_MODEL, data.implicit),
        ]

    @property
    def cache_key(self) -> Hashable:
        return key_of(self.study)

    @property
    def case_noun(self) -> str:
        """What a case is, in the data's words."""
        return self.loaded.words.event if self.loaded.data.implicit else "favourite"

    @property
    def description(self) -> str:
        """The split and the cases, in a few sentences."""
        study, cut, words = self.study, self.study.split.cut, self.loaded.words
        split = f"Test file {self.test_name}" if self.test_name else SPLITS.parse(self.split).title
        runs = f", over {study.rules.runs} runs" * (study.rules.runs > 1)
        liked = "" if self.loaded.data.implicit else f" (ratings of {study.relevant:g} or more)"
        sample = f", a random sample of {study.has_case.sum():,}" * bool(study.is_sample)
        cold = study.cold_case_count
        start = f", testing from {cut} on ({zone_of(study.split.data.utc_offset)})" if cut else ""
        sentences = [
            f"{split}{start}{runs}.",
            f"The test looks for {plural(study.case_count('all'), f'held-out {self.case_noun}')}{liked} "
            f"of {plural(study.user_count('all'), words.user)}{sample}." * bool(len(study.cases)),
            f"In {cold:,} of these cases the {words.user} or the {words.item} is new." * bool(cold),
            f"The short head is the {plural(study.head_items, f'most popular {words.item}')}.",
        ]
        return " ".join(filter(None, sentences))

    @property
    def uncounted_repeats(self) -> int:
        """The held-out pairs that would be cases if repeats were included."""
        study = self.study
        fold = study.split.fold()
        return (
            0 if study.repeats else int((fold.test.values[fold.is_repeat] >= study.relevant).sum())
        )

    def outcomes(self, specs: Sequence[ModelSpec]) -> Iterator[Result | Failure]:
        return map(self.study.attempt, specs)
