"""Opening experiment files of earlier formats, and saying which corrections move their figures."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cfcore.data.splits import LeaveLastOut
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.text import plural

Document = dict[str, Any]

RELEASES = {1: "0.1", 2: "0.2"}  # The release that wrote each earlier format.


def migrated(document: Document) -> Document:
    """Return an experiment file's content in the newest format."""
    if document["version"] < 2:
        document = _from_version_1(document)
    if document["version"] < 3:
        document = _from_version_2(document)
    return document


def _from_version_1(document: Document) -> Document:
    """Format 1 has no view. Its kNN models ranked by their score, and its test files were taken as they are."""
    for entry in document["models"]:
        if "rank_by" in MODELS.parse(entry["model"]).settings.params():
            entry["settings"]["rank_by"] = "score"
    if document["test"]:
        document["rules"]["test_scale"] = "keep"
    view = {"metric": "recall", "n": min(10, Rules(**document["rules"]).max_n)}
    return document | {"version": 2, "lists": {}, "view": view}


def _from_version_2(document: Document) -> Document:
    """Format 2 has neither the chart nor the sidebar's model.

    Its `leave_last_out` had a seed, and the date of a cut was in UTC whatever the data's zone.
    """
    split = re.sub(r"^leave_last_out:.*", "leave_last_out", document["split"])
    split = re.sub(
        r"\bat=\d[^,]*", lambda cut: f"{cut[0]}Z" if "T" in cut[0] else f"{cut[0]}T00:00Z", split
    )
    view = document["view"] | {"chart": {}, "sidebar_model": None}
    return document | {"version": 3, "split": split, "view": view}


def corrections_to_the_split(version: int, study: Study, strays: int) -> Iterator[str]:
    """Yield the corrections since a format that change which ratings this study trains and tests on."""
    split = study.split
    has_repeats = split.splitter.in_time and split.data.events.has_repeats
    if version < 2 and has_repeats and not split.is_from_file:
        yield "a split in time now comes before repeats are merged, which moves every figure"
    if version >= 3:
        return
    if strays:
        yield f"the reader now leaves out {plural(strays, 'stray rating')}, which moves every figure"
    if split.is_from_file:
        if has_repeats:
            yield "a test file that comes later than the data now leaves its repeats in training"
    elif isinstance(split.splitter, LeaveLastOut) and _has_shared_last_times(study):
        yield "leave_last_out now holds out the whole last moment, which moves every figure"


def corrections_to_the_scores(
    version: int, study: Study, models: Sequence[ModelSpec], has_lists: bool
) -> Iterator[str]:
    """Yield the other corrections since a format that move this study's figures."""
    split = study.split
    new_users = np.count_nonzero((study.cases.activity == 0) & study.is_distinct)
    if version < 2:
        yield "equal scores now go to the more-rated item, which can move figures slightly"
    if version >= 3:
        return
    if new_users and split.splitter.in_time:
        yield f"new users ({new_users:,} cases) now get what is popular at the cut, which moves recall"
    elif new_users and (version < 2 or has_lists):
        yield f"new users ({new_users:,} cases) now get the popular items, which moves recall"
    if has_lists:
        yield "a verdict now cuts all lists to the length of the shortest that were made elsewhere"
    if study.rules.runs > 1 and not split.is_random:
        yield "runs now repeat only what is random, which moves the spread and the number of cases"
    predicts_ratings = any(spec.settings.predictor for spec in models)
    if predicts_ratings and any(fold.train.scale != split.data.scale for fold in study.folds):
        yield "predictions are now clipped to the training scale, which moves RMSE and MAE"


def _has_shared_last_times(study: Study) -> bool:
    """Return whether the split holds out anything but one event of each user who has several."""
    events = study.split.data.events.by_user
    held_out = np.bincount(events.row_indices[study.split.parts == 0], minlength=events.height)
    return not np.array_equal(held_out, events.lengths > 1)
