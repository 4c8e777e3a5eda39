"""The set-up of a test: its split and rules, and the line-up of models to compare."""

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
from cfcore.runtime.cache import cached, key_of
from cfcore.runtime.threads import THREADS
from cfcore.text import plural
from cfcore.workflows.neighbors import with_similarity

Table = str | Path | File | pd.DataFrame
# The blend is in the opening line-up if its fit takes one core at most this many seconds.
_QUICK_BLEND_SECONDS = 20


@dataclass(frozen=True)
class NamedSetup:
    """A ready-made way to test models.

    Attributes:
        title: Its name on the page.
        summary: One sentence on what it does.
        split: The SPEC of its split.
        protocol: Whether a held-out item is ranked among "sampled" items, or the "full" catalogue.
    """

    title: str
    summary: str
    split: str
    protocol: str


NAMED_SETUPS = {
    "paper": NamedSetup(
        "Random holdout",
        "Hides random ratings, and ranks each among a sample of unrated items, "
        "as Cremonesi, Koren and Turrin (2010) do.",
        "holdout",
        "sampled",
    ),
    "production": NamedSetup(
        "Split by time",
        "Learns from the past, and ranks the whole catalogue for what came next.",
        "time",
        "full",
    ),
}


def default_setup(data: Dataset) -> NamedSetup:
    """Return the set-up that the dashboard, the command and Python all start from."""
    split = default_split(data)
    return next(named for named in NAMED_SETUPS.values() if named.split == split)


def opening_lineup(data: Dataset, in_time: bool, repeats: bool) -> list[ModelSpec]:
    """Return the models to compare at first: baselines that suit the test, PureSVD and EASE.

    `in_time` says whether the split is by time, and `repeats` whether a user's return to an item
    counts as a hit. On a split by time, the blend joins them if it is quick to fit.
    """
    names = ["toppop"]
    if in_time and data.has_dates:
        names.append("trending")
    elif in_time:
        names.append("sequence")
    elif data.implicit:
        names.append("rp3beta")
    else:
        names.append("corngbr")
    if repeats:
        names.append("buy_again")
    names += ["puresvd", "ease"]
    if in_time and _is_blend_quick(data):
        names.append("blend")
    return [MODELS.parse(name, data.implicit) for name in names]


@cached
def _is_blend_quick(data: Dataset) -> bool:
    """Return whether the blend fits soon enough to be tested unasked, alike on every machine."""
    return MODELS["blend"].spec().settings.fit_seconds(data) * THREADS <= _QUICK_BLEND_SECONDS


def every_similarity(spec: ModelSpec) -> list[ModelSpec]:
    """Return a kNN model under each similarity measure. Item kNN stands in for any other model."""
    knn = with_similarity(spec)
    names = map(str, knn.param("similarity").options(knn.implicit))
    return [knn.changed("similarity", name).with_values({"similarity": name}) for name in names]


def _name_of(table: Table, otherwise: str) -> str:
    """Return a table's file name or path, or `otherwise` for a frame, which has neither."""
    if isinstance(table, pd.DataFrame):
        return otherwise
    if isinstance(table, File):
        return table.name
    return str(table)


def outside_lists(name: str, table: Table) -> list[ModelSpec]:
    """Return a stand-in model for each other system whose recommendations are in a table.

    The table has a user, an item, and a rank or a score. `name` is what the lists are called.
    """
    method_name = name.partition(":")[0].lower()
    if not name.strip() or method_name in MODELS:
        raise InputError(f"Lists cannot be called '{name}'. Give them a name that no model has.")
    if isinstance(table, pd.DataFrame):
        frame = table
    else:
        frame = read_frame(table if isinstance(table, File) else Path(table))
    systems = systems_in(_name_of(table, f"{name}.csv"), frame)
    return [lists_spec(name, lists) for lists in systems]


@dataclass(frozen=True, eq=False)
class Setup:
    """Everything about a test but its models.

    Attributes:
        loaded: The data, with how it was read and filtered.
        split: The SPEC of the split.
        test_name: The name of a test file that replaces the split, or None.
        study: The split data with the rules, which tests models.
        test_strays: How many stray ratings were left out of the test file.
    """

    loaded: Loaded
    split: str
    test_name: str | None
    study: Study
    test_strays: int = 0

    @staticmethod
    def of(loaded: Loaded, split: str | None, test: Table | None, rules: Rules) -> "Setup":
        """Return the set-up that tests on the table `test`, or else on the split of a SPEC.

        With neither, it uses the data's default split.
        """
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
        """Sentences on what became of the test file's ratings, where that is worth knowing."""
        notes = list(self.study.split.notes)
        if self.test_strays:
            notes.append(f"Left out {plural(self.test_strays, 'stray rating')} of the test file.")
        return notes

    def with_rules(self, rules: Rules) -> "Setup":
        """Return a set-up with the same data and split, and other rules."""
        return replace(self, study=Study(self.study.split, rules))

    def for_models(self, specs: Sequence[ModelSpec]) -> "Setup":
        """Return the set-up for these models, which tests just once if nothing is random."""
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
        """What identifies the set-up in the cache: its split data and its rules."""
        return key_of(self.study)

    @property
    def case_noun(self) -> str:
        """The word for one held-out test case, such as "favourite" for ratings."""
        return self.loaded.words.event if self.loaded.data.implicit else "favourite"

    @property
    def description(self) -> str:
        """A few sentences on the split, the test cases, the new users or items, and the head."""
        study = self.study
        words = self.loaded.words
        sentences = [self._split_sentence()]
        if len(study.cases):
            sentences.append(self._cases_sentence())
        if cold_count := study.cold_case_count:
            sentences.append(
                f"In {cold_count:,} of these cases the {words.user} or the {words.item} is new."
            )
        head = plural(study.head_items, f"most popular {words.item}")
        sentences.append(f"The short head is the {head}.")
        return " ".join(sentences)

    def _split_sentence(self) -> str:
        """Return a sentence that names the split or the test file, with any cut and runs."""
        study = self.study
        text = f"Test file {self.test_name}" if self.test_name else SPLITS.parse(self.split).title
        if cut := study.split.cut:
            text += f", testing from {cut} on"
            if study.split.data.has_dates:
                text += f" ({zone_of(study.split.data.utc_offset)})"
        if study.rules.runs > 1:
            text += f", over {study.rules.runs} runs"
        return f"{text}."

    def _cases_sentence(self) -> str:
        """Return a sentence that counts the test cases and the users whom they belong to."""
        study = self.study
        cases = plural(study.case_count("all"), f"held-out {self.case_noun}")
        if not self.loaded.data.implicit:
            cases += f" (ratings of {study.relevant:g} or more)"
        users = plural(study.user_count("all"), self.loaded.words.user)
        if study.is_sample:
            users += f", a random sample of {study.has_case.sum():,}"
        return f"The test looks for {cases} of {users}."

    @property
    def uncounted_repeats(self) -> int:
        """The number of relevant held-out items left untested as their user had them before."""
        if self.study.repeats:
            return 0
        repeats = [fold.test.values[fold.is_repeat] for fold in self.study.split.folds]
        return sum(int((ratings >= self.study.relevant).sum()) for ratings in repeats)

    def outcomes(self, specs: Sequence[ModelSpec]) -> Iterator[Result | Failure]:
        """Return an iterator that tests each model in turn, and gives its result or its failure."""
        return map(self.study.attempt, specs)
