"""A step of Playground's slider as the plain data that `panel.js` draws. Texts are not escaped."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.exploring.playground import LISTED, Question, Step, step_in_stages, whole_step
from cfcore.models.registry import ModelSpec
from cfcore.reporting import verdict
from cfcore.reporting.charts import curves, embedding
from cfcore.reporting.names import name_with, settings_in_words
from cfcore.text import number, plural
from cfcore.workflows.evaluate import USUAL_N, Result, Standings
from cfcore.workflows.recommend import Recommendations

View = dict[str, Any]

_SEGMENTS = "head", "tail"
# A smaller share is written with a decimal.
_SMALL_SHARE = 0.1
_SCORE_DIGITS = 3


@dataclass(frozen=True)
class Display:
    """How the steps of one slider are shown.

    Attributes:
        protocol: What a held-out item is ranked against: "sampled" or "full".
        setting: The name of the parameter on the slider, or "" if the model has none.
    """

    protocol: str
    setting: str


def views_in_stages(question: Question, display: Display, spec: ModelSpec) -> Iterator[View]:
    """Yield the view of a step again and again, as more of its parts become known."""
    for step in step_in_stages(question, spec):
        yield _view(question, display, step)


def whole_view(question: Question, display: Display, spec: ModelSpec) -> View:
    """Return the view of a step with all its parts."""
    return _view(question, display, whole_step(question, spec))


def _view(question: Question, display: Display, step: Step) -> View:
    """Return the view of a step. A part that is not known yet, or cannot be measured, is None."""
    results = [*step.references, step.result] if step.result else list(step.references)
    n = min(USUAL_N, question.setup.study.rules.max_n)
    standings = Standings(results, RECALLS[display.protocol], n)
    # A legend names the slider's setting, and any other that the visitor has changed.
    named_settings = (display.setting, *dict(step.spec.given))
    name = name_with(step.result.spec if step.result else step.spec, named_settings)
    view: View = {
        "spec": step.spec.text,
        "isWhole": step.is_whole,
        "finding": _finding_without_test(question, step, name),
        "figures": None,
        "recall": None,
        "untested": "",
        "neighbors": _neighbors(question, step),
        "list": _recommendations(question, step),
    }
    if not results:
        return view
    if standings.obstacle():
        reason = verdict.why_it_cannot_tell(standings, question.setup.loaded.words)
        return view | {"untested": f"This data gives no meaningful curves. {reason}"}
    view["figures"] = _figures(question, display, standings, step.result, named_settings)
    if step.result:
        view["recall"] = _recalls(standings, step.result)
        view["finding"] = _finding(question, standings, step.result, name)
    return view


def _figures(
    question: Question,
    display: Display,
    standings: Standings,
    own: Result | None,
    named_settings: tuple[str, ...],
) -> dict[str, str]:
    """Return the JSON of the charts of "recall" and "precision", in which `own` stands out.

    That result is also in them as the previous one, for the browser to show beside the next step.
    """
    setup = question.setup
    item = setup.loaded.words.item
    head_size = setup.study.head_items
    tail_size = len(question.data.items) - head_size
    headings = {
        "head": f"Short head: the {plural(head_size, f'most popular {item}')}",
        "tail": f"Long tail: the other {tail_size:,}",
    }
    emphasis = curves.Emphasis(own, own, named_settings)
    results = standings.results
    noun = setup.case_noun
    protocol = display.protocol
    recall = curves.against_n(results, RECALLS[protocol], noun, emphasis, headings=headings)
    precision = curves.precision_against_recall(
        results, protocol, noun, emphasis, headings=headings
    )
    return {"recall": embedding.as_json(recall), "precision": embedding.as_json(precision)}


def _recalls(standings: Standings, result: Result) -> dict[str, float | None]:
    """Return a result's recall in the head and in the tail, or None where there is no case."""
    return {segment: standings.metric.value(result, segment, standings.n) for segment in _SEGMENTS}


def _percent(share: float | None) -> str:
    """Return a share as a percentage, or "none" where there was nothing to find."""
    if share is None:
        return "none"
    return f"{share:.1%}" if 0 < share < _SMALL_SHARE else f"{share:.0%}"


def _finding(question: Question, standings: Standings, own: Result, name: str) -> str:
    """Return how much a model, called `name`, finds in head and tail, beside a reference."""
    head, tail = map(_percent, _recalls(standings, own).values())
    noun = question.setup.case_noun
    rivals = "all items"
    if standings.protocol == "sampled":
        rivals = plural(question.setup.study.rules.negatives, "random item")
    sentence = (
        f"{name} gets {head} of hidden {noun}s from the short head into the top {standings.n} of "
        f"{rivals}, and {tail} from the long tail."
    )
    reference = standings.results[0]
    if reference is own:
        return sentence
    head, tail = map(_percent, _recalls(standings, reference).values())
    is_popularity = reference.spec.method.name == "toppop"
    rival = "Popularity (TopPop)" if is_popularity else reference.spec.method.title
    return f"{sentence} {rival} gets {head} and {tail}."


def _finding_without_test(question: Question, step: Step, name: str) -> str:
    """Return what a model, called `name`, recommends first, or "" while that is not known."""
    top = step.recommendations
    if top is None:
        return ""
    if isinstance(top, str) or top.table.empty:
        return f"{name} has nothing to recommend here."
    return f"{name} puts {question.data.items.names[top.table.index[0]]} first."


def _neighbors(question: Question, step: Step) -> View | None:
    """Return the rows of a step's nearest neighbors, with a note on any further ones that count."""
    found = step.neighbors
    if found is None:
        return None
    if isinstance(found, str):
        return {"rows": [], "note": found}
    table = found.table
    names = question.data.axis(step.spec.settings.kind).names
    rows = [
        {
            "id": row.id,
            "title": name,
            "figure": f"{row.similarity:.3f}",
            "detail": f"{row.overlap:,} in common",
        }
        for name, row in zip(names[table.index[:LISTED]], table.itertuples(), strict=False)
    ]
    note = "" if rows else "There are no neighbors for these ratings and settings."
    if len(table) > LISTED:
        weakest = table["similarity"].iloc[-1]
        note = f"… and {len(table) - LISTED:,} more, down to {weakest:.3f}"
    return {"rows": rows, "note": note}


def _recommendations(question: Question, step: Step) -> View | None:
    """Return the rows of a step's list, each with its predicted stars or else its score."""
    top = step.recommendations
    if top is None:
        return None
    if isinstance(top, str):
        return {"rows": [], "note": top}
    rows = []
    names = question.data.items.names[top.table.index]
    records = top.table.to_dict("records")
    for name, row, reason in zip(names, records, top.short_reasons, strict=True):
        score = f"score {number(row['score'], _SCORE_DIGITS)}"
        rows.append(
            {
                "id": row["id"],
                "title": name,
                "figure": score if pd.isna(row["prediction"]) else f"★ {row['prediction']:.1f}",
                "detail": reason,
            }
        )
    return {"rows": rows, "note": _list_note(step, top) if rows else "Nothing is left to list."}


def _list_note(step: Step, top: Recommendations) -> str:
    """Return a note on what could surprise in a list, or "" if nothing could.

    The list may be a fallback, "auto" may come to another value than in the test, or the predicted
    ratings may not be what orders the list.
    """
    if top.fallback:
        return top.fallback
    tested_auto = step.result.spec.auto if step.result else {}
    other_auto = [name for name, value in tested_auto.items() if top.spec.auto[name] != value]
    if other_auto:
        return f"The lists learn from all ratings, with {settings_in_words(top.spec, other_auto)}."
    settings = top.spec.settings
    if settings.predictor and not settings.predicts_ratings:
        return "★ is the predicted rating. The order follows the sum of the neighbors' votes."
    return ""
