"""An evaluation as one HTML page that needs no network.

Its first screen is for someone who must decide, and reads without scripts. The curves below it are
the dashboard's figures, which a copy of Plotly inside the page draws.
"""

from collections.abc import Iterable
from html import escape

import pandas as pd

from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.verdicts import Standings
from cfcore.reporting import leaderboard, observations, tables, verdict
from cfcore.reporting.charts import curves, cuts, embedding
from cfcore.reporting.failures import ways_to_slice, weak_spots
from cfcore.text import capitalized, plural
from cfcore.workflows.evaluate import Evaluation

_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; color: #222; }
body { max-width: 1100px; margin: 1rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin: 0.1rem 0 0.6rem; }
h2 { font-size: 1.1rem; margin: 0.7rem 0 0.2rem; }
p, ul { margin: 0.3rem 0; overflow-wrap: anywhere; }
ul { padding-left: 1.2rem; }
hr { margin: 2rem 0; border: 0; border-top: 1px solid #ddd; }
.about { color: #666; }
.warning { background: #fff3d6; padding: 0.4rem 0.7rem; border-radius: 0.4rem; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(320px, 1fr)); }
.columns { gap: 0 2rem; }
body > svg { display: block; margin-block: 0.6rem; max-width: 900px; font-family: inherit; }
.plot { margin-block: 0.6rem; background: white; overflow: hidden; }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 0.6rem 0 1.5rem; }
th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid #ddd; text-align: left; }
td { font-variant-numeric: tabular-nums; }
pre { background: #f1f4f8; padding: 1rem; overflow: auto; }
"""
# The browser itself then refuses to load anything from outside the file. Plotly saves a chart by
# way of an image in memory.
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)


def html_report(evaluation: Evaluation, standings: Standings) -> str:
    """Return the whole report on an evaluation, with the metric and the N of `standings`."""
    loaded = evaluation.setup.loaded
    users = plural(len(loaded.data.users), loaded.words.user)
    items = plural(len(loaded.data.items), loaded.words.item)
    body = [_element("p", f"CF Lab report on {loaded.title}: {users} and {items}", "about")]
    if len(evaluation.study.cases):
        body += _first_screen(evaluation, standings)
        body.append("<hr>")
        body += _evidence(evaluation, standings)
        body += _data_and_settings(evaluation, standings)
        # They come last, so that the text is on show before the browser has read Plotly.
        body.append(embedding.scripts())
    else:
        body.append(_element("h1", verdict.no_cases(evaluation.study, loaded.words)))
        body += _data_and_settings(evaluation, standings)
    head = (
        '<meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_POLICY}">'
        f"<title>CF Lab report</title><style>{leaderboard.CARD_STYLE}{_STYLE}</style>"
    )
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(body)}</body></html>'


def _first_screen(evaluation: Evaluation, standings: Standings) -> list[str]:
    """Return the HTML of the recommendation, its caveats, the leaderboard and the limits."""
    words = evaluation.setup.loaded.words
    caveats = [
        verdict.why_it_cannot_tell(standings, words),
        *verdict.what_is_missing(standings, words),
        *evaluation.warnings,
        *evaluation.problems,
    ]
    remarks = [*verdict.against_outside_lists(standings), *observations.side_findings(standings)]
    columns = []
    if not standings.obstacle():
        leader = standings.ordered[0]
        failures = weak_spots(evaluation.setup, standings, leader) or ["No group stands out."]
        columns.append(_titled_list(f"Where {leader.spec.method.title} fails", failures))
    limits = observations.limits_of_the_test(evaluation.setup, standings.protocol)
    columns.append(_titled_list("What an offline test cannot tell", limits))
    return [
        _element("h1", verdict.headline(standings, words)),
        *(_element("p", caveat, "warning") for caveat in caveats if caveat),
        leaderboard.verdict_cards(standings, words),
        leaderboard.leaderboard(standings),
        _element("p", " ".join([standings.metric.help, "Lines are 95% intervals.", *remarks])),
        f'<div class="columns">{"".join(columns)}</div>',
    ]


def _evidence(evaluation: Evaluation, standings: Standings) -> list[str]:
    """Return the HTML of the curves, the paired differences and the tables."""
    results = evaluation.results
    protocol = standings.protocol
    n = standings.n
    leader = standings.ordered[0]
    noun = evaluation.setup.case_noun
    recall = curves.against_n(results, RECALLS[protocol], noun, bands=True)
    precision = curves.precision_against_recall(results, protocol, noun)
    parts = [
        _element("h2", "Recall and precision"),
        embedding.as_html(recall, "recall"),
        embedding.as_html(precision, "precision"),
    ]
    if len(evaluation.study.split.cuts) > 1:
        by_cut = cuts.over_the_cuts(results, standings.sliced_metric, n, "At each cut in time")
        parts.append(embedding.as_html(by_cut, "cuts"))
    if standings.comparisons:
        parts.append(_element("h2", "Significance"))
        parts.append(_element("p", observations.HOW_TO_READ_DIFFERENCES))
        parts.append(leaderboard.differences(standings, leader))
    parts.append(_element("h2", f"All figures, at N = {n}"))
    parts.append(_table(tables.all_figures(standings)))
    if lesson := observations.error_lesson(results, protocol, n):
        parts.append(_element("h2", "Predicting is not recommending"))
        parts.append(_element("p", lesson))
        parts.append(embedding.as_html(curves.error_against_recall(results, protocol, n), "rmse"))
    parts.append(_element("h2", f"{capitalized(standings.sliced_metric.label(n))}, by group"))
    for name, slicing in ways_to_slice(evaluation.setup).items():
        slices = evaluation.slices(name, standings.metric.name, n)
        table = tables.slice_figures(slices, standings, leader)
        parts.append(_folded(slicing.title, _table(table)))
    return parts


def _data_and_settings(evaluation: Evaluation, standings: Standings) -> list[str]:
    """Return the HTML of the section with all that it takes to repeat the evaluation."""
    loaded = evaluation.setup.loaded
    notes = [
        evaluation.setup.description,
        *evaluation.notes,
        loaded.terms,
        f"SHA-256 of the ratings: {loaded.data.digest}",
    ]
    experiment = evaluation.experiment(standings.metric.name, standings.n)
    return [
        _element("h2", "Data and settings"),
        *(_element("p", note) for note in notes),
        _folded("Every setting, as an experiment file", _element("pre", experiment.to_json())),
    ]


def _element(tag: str, text: str, css_class: str = "") -> str:
    """Return an HTML element that shows `text` as it is."""
    return f'<{tag} class="{css_class}">{escape(text)}</{tag}>'


def _titled_list(title: str, sentences: Iterable[str]) -> str:
    """Return the HTML of a heading with a bullet for each sentence."""
    bullets = "".join(_element("li", sentence) for sentence in sentences)
    return f"<div>{_element('h2', title)}<ul>{bullets}</ul></div>"


def _folded(title: str, html: str) -> str:
    """Return HTML that shows only a title until that is clicked."""
    return f"<details><summary>{escape(title)}</summary>{html}</details>"


def _table(frame: pd.DataFrame) -> str:
    """Return a frame as an HTML table with three decimals."""
    return frame.to_html(index=False, border=0, na_rep="n/a", float_format="{:.3f}".format)
