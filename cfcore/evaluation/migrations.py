"""Opening experiment files of earlier formats, and saying which corrections move their figures."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cfcore.data.catalog import is_built_in
from cfcore.data.reading.options import CONDITIONS, NONE
from cfcore.data.time_splits import LeaveLastOut
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.linear.ease import MOST_ITEMS_FOR_ALL, Ease
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.text import plural

Document = dict[str, Any]  # The parsed JSON of an experiment file.

RELEASES = {1: "0.1", 2: "0.2"}  # The release that wrote each earlier format.
_N_OF_FORMAT_1 = 10  # Format 1 saved no list length, and is shown at this one.


def migrated(document: Document) -> Document:
    """Return an experiment file's content in the newest format. The argument may be changed."""
    if document["version"] < 2:
        document = _from_version_1(document)
    if document["version"] < 3:
        document = _from_version_2(document)
    return document


def _from_version_1(document: Document) -> Document:
    """Return the content of an experiment file of format 1 in format 2, with the same meaning.

    Format 1 saved no metric or list length to show. Its kNN models ranked by their score, and its
    test files were never converted to the data's scale.
    """
    for entry in document["models"]:
        if "rank_by" in MODELS.parse(entry["model"]).settings.params():
            entry["settings"]["rank_by"] = "score"
    if document["test"]:
        document["rules"]["test_scale"] = "keep"
    max_n = Rules(**document["rules"]).max_n
    view = {"metric": "recall", "n": min(_N_OF_FORMAT_1, max_n)}
    return document | {"version": 2, "lists": {}, "view": view}


def _from_version_2(document: Document) -> Document:
    """Return the content of an experiment file of format 2 in format 3, with the same meaning.

    Format 2 saved neither the chart nor the sidebar's model. Its `leave_last_out` had a seed, which
    is dropped, and the date of a cut was in UTC whatever the data's time zone.
    """
    split = re.sub(r"^leave_last_out:.*", "leave_last_out", document["split"])
    split = re.sub(r"\bat=\d[^,]*", _marked_as_utc, split)
    view = document["view"] | {"chart": {}, "sidebar_model": None}
    data = document["data"]
    if not any(map(is_built_in, data["sources"])):
        data["options"] = _without_questions(data["options"])
    return document | {"version": 3, "split": split, "view": view}


def _without_questions(options: Document) -> Document:
    """Return reading options of format 2 with what its reader did unasked, and ours would ask.

    That reader took the likeliest columns and kept all events. It joined no tables and split no
    cells.
    """
    all_rows = {name: [*options.get(name, []), NONE] for name in CONDITIONS}
    return options | all_rows | {"accept": True, "join": NONE, "item_lists": False}


def _marked_as_utc(match: re.Match[str]) -> str:
    """Return matched text that ends in an ISO date or time as a time in UTC. A date is midnight."""
    text = match[0]
    has_time_of_day = "T" in text
    return f"{text}Z" if has_time_of_day else f"{text}T00:00Z"


def corrections_to_the_split(version: int, study: Study, strays: int) -> Iterator[str]:
    """Yield a clause for each later correction that changes an experiment's training or test data.

    Args:
        version: The format in which the experiment was saved.
        study: The split and the rules with which it is run again.
        strays: How many ratings the reader left out because they are far off the scale.
    """
    split = study.split
    has_repeats_in_time = split.splitter.in_time and split.data.events.has_repeats
    if version < 2 and has_repeats_in_time and not split.is_from_file:
        yield "a split in time now comes before repeats are merged, which moves every figure"
    if version >= 3:
        return
    if strays:
        stray_ratings = plural(strays, "stray rating")
        yield f"the reader now leaves out {stray_ratings}, which moves every figure"
    if split.is_from_file:
        if has_repeats_in_time:
            yield "a test file that comes later than the data now leaves its repeats in training"
    elif isinstance(split.splitter, LeaveLastOut) and _has_shared_last_times(study):
        yield "leave_last_out now holds out the whole last moment, which moves every figure"


def corrections_to_the_scores(
    version: int, study: Study, models: Sequence[ModelSpec], has_lists: bool
) -> Iterator[str]:
    """Yield a clause for each later correction that moves an experiment's figures, not its split.

    Args:
        version: The format in which the experiment was saved.
        study: The split and the rules with which it is run again.
        models: The models that it tests.
        has_lists: Whether it also tests lists that were made elsewhere.
    """
    split = study.split
    if version < 2:
        yield "equal scores now go to the more-rated item, which can move figures slightly"
    if version >= 3:
        return
    if new_user_cases := np.count_nonzero((study.cases.activity == 0) & study.is_distinct):
        new_users = f"new users ({new_user_cases:,} cases)"
        if split.splitter.in_time:
            yield f"{new_users} now get what is popular at the cut, which moves recall"
        elif version < 2 or has_lists:
            yield f"{new_users} now get the popular items, which moves recall"
    has_ease = any(isinstance(spec.settings, Ease) for spec in models)
    if has_ease and len(split.data.items) > MOST_ITEMS_FOR_ALL:
        yield "on a catalogue of this size, EASE now predicts each item from its neighbors alone"
    if has_lists:
        yield "a verdict now cuts all lists to the length of the shortest that were made elsewhere"
    if study.rules.runs > 1 and not split.is_random:
        yield "runs now repeat only what is random, which moves the spread and the number of cases"
    predicts_ratings = any(spec.settings.predictor for spec in models)
    if predicts_ratings and any(fold.train.scale != split.data.scale for fold in study.folds):
        yield "predictions are now clipped to the training scale, which moves RMSE and MAE"


def _has_shared_last_times(study: Study) -> bool:
    """Return whether the split holds out anything but one event of each user who has several.

    With `leave_last_out`, that happens where a user's last events have the same time.
    """
    events = study.split.data.events.by_user
    is_held_out = study.split.parts == 0  # An event's part is the number of the fold that tests it.
    held_out_per_user = np.bincount(events.row_indices[is_held_out], minlength=events.height)
    has_several_events = events.lengths > 1
    return not np.array_equal(held_out_per_user, has_several_events)
