"""An evaluation as one HTML page that needs no network. Its first screen is for someone who must decide."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.verdicts import Standings
from cfcore.reporting import display
from cfcore.reporting.charts import curves
from cfcore.reporting.failures import ways_to_slice, weak_spots
from cfcore.reporting.findings import (
    against_outside_lists,
    error_lesson,
    no_cases,
    side_findings,
    what_is_missing,
    why_it_cannot_tell,
)
from cfcore.text import plural
from cfcore.workflows.setup import Setup

if TYPE_CHECKING:
    from cfcore.workflows.evaluate import Evaluation

_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; color: #222; max-width: 1100px; margin: 1rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin: 0.1rem 0 0.6rem; }
h2 { font-size: 1.1rem; margin: 0.7rem 0 0.2rem; }
p, ul { margin: 0.3rem 0; }
ul { padding-left: 1.2rem; }
hr { margin: 2rem 0; border: 0; border-top: 1px solid #ddd; }
.about { color: #666; }
.warning { background: #fff3d6; padding: 0.4rem 0.7rem; border-radius: 0.4rem; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(320px, 1fr)); gap: 0 2rem; }
svg { display: block; margin-block: 0.6rem; max-width: 900px; font-family: inherit; }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 0.6rem 0 1.5rem; }
th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid #ddd; text-align: left; font-variant-numeric: tabular-nums; }
pre { background: #f1f4f8; padding: 1rem; overflow: auto; }
"""


def _tag(name: str, text: str, style: str = "") -> str:
    return f'<{name} class="{style}">{escape(text)}</{name}>'


def _bullets(sentences: Iterable[str]) -> str:
    return f"<ul>{''.join(_tag('li', sentence) for sentence in sentences)}</ul>"


def _table(frame: pd.DataFrame) -> str:
    return frame.to_html(index=False, border=0, na_rep="n/a", float_format="{:.3f}".format)


def _limits(setup: Setup, standings: Standings) -> list[str]:
    words, limits = setup.loaded.words, []
    limits.append(
        f"It measures whether a list holds what {words.user}s went on to choose anyway, not whether showing the list "
        "changes what they choose. Confirm the winner in a live test."
    )
    if not setup.study.split.cut:
        limits.append(
            f"The models may have learned from {words.event}s made after the tested ones, which flatters all."
        )
    if standings.protocol == "sampled":
        limits.append(
            f"Each {words.item} was ranked against a sample of others. Against all of them, figures are lower."
        )
    if repeats := setup.uncounted_repeats:
        limits.append(
            f"Only {words.item}s that were new to the {words.user} count. {repeats:,} repeats were left out."
        )
    return [*limits, "Models that were not tuned may do better once they are."]


def _first_screen(evaluation: "Evaluation", standings: Standings) -> list[str]:
    setup, words, leader = evaluation.setup, evaluation.setup.loaded.words, standings.ordered[0]
    failures = weak_spots(setup, standings, leader) or ["No group stands out."]
    where_it_fails = (
        f"<div>{_tag('h2', f'Where {leader.spec.method.title} fails')}{_bullets(failures)}</div>"
    )
    found = " ".join([*against_outside_lists(standings), *side_findings(standings)])
    caveats = [
        why_it_cannot_tell(standings, words),
        *what_is_missing(standings, words),
        *evaluation.warnings,
        *evaluation.problems,
    ]
    return [
        _tag("h1", display.headline(standings, words)),
        *(_tag("p", caveat, "warning") for caveat in caveats if caveat),
        display.verdict_cards(standings, words),
        display.leaderboard(standings),
        _tag("p", f"{standings.metric.help} Lines are 95% intervals. {found}"),
        f'<div class="columns">{"" if standings.obstacle() else where_it_fails}',
        f"<div>{_tag('h2', 'What an offline test cannot tell')}{_bullets(_limits(setup, standings))}</div></div><hr>",
    ]


def _evidence(evaluation: "Evaluation", standings: Standings) -> list[str]:
    results, protocol, n, leader = (
        evaluation.results,
        standings.protocol,
        standings.n,
        standings.ordered[0],
    )
    noun = evaluation.setup.case_noun
    parts = [
        _tag("h2", "Recall and precision"),
        curves.against_n(results, RECALLS[protocol], noun, bands=True),
    ]
    parts += [curves.precision_against_recall(results, protocol, noun)]
    if standings.comparisons:
        parts += [_tag("h2", "Is the difference real?"), _tag("p", display.HOW_TO_READ_DIFFERENCES)]
        parts += [display.differences(standings, leader)]
    parts += [_tag("h2", f"All figures, at N = {n}"), _table(display.all_figures(standings))]
    if lesson := error_lesson(results, protocol, n):
        parts += [_tag("h2", "Predicting is not recommending"), _tag("p", lesson)]
        parts += [curves.error_against_recall(results, protocol, n)]
    parts.append(_tag("h2", f"{standings.sliced_metric.label(n)}, by group"))
    for by, slicing in ways_to_slice(evaluation.setup).items():
        table = display.slice_figures(
            evaluation.slices(by, standings.metric.name, n), standings, leader
        )
        parts.append(
            f"<details><summary>{escape(slicing.title)}</summary>{_table(table)}</details>"
        )
    return parts


def html_report(evaluation: "Evaluation", standings: Standings) -> str:
    loaded, study = evaluation.setup.loaded, evaluation.study
    data, words = loaded.data, loaded.words
    size = f"{plural(len(data.users), words.user)} and {plural(len(data.items), words.item)}"
    parts = [_tag("p", f"CF Lab report on {loaded.title}: {size}", "about")]
    if len(study.cases):
        parts += [*_first_screen(evaluation, standings), *_evidence(evaluation, standings)]
    else:
        parts.append(_tag("h1", no_cases(study, words)))
    experiment = evaluation.experiment(standings.metric.name, standings.n).to_json()
    notes = (
        evaluation.setup.description,
        *evaluation.notes,
        loaded.terms,
        f"SHA-256 of the ratings: {data.digest}",
    )
    parts += [_tag("h2", "Data and settings"), *(_tag("p", note) for note in notes)]
    parts.append(
        f"<details><summary>Every setting, as an experiment file</summary>{_tag('pre', experiment)}</details>"
    )
    head = f'<meta charset="utf-8"><title>CF Lab report</title><style>{display.VERDICT_STYLE}{_STYLE}</style>'
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>'
