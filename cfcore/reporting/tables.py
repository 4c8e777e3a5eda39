"""Standings as tables: frames for a page or a terminal, and Markdown and LaTeX for a paper."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from cfcore.data.words import Words
from cfcore.evaluation.comparisons import best_first
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.rules import REPEAT_SEGMENTS, SEGMENTS
from cfcore.evaluation.study import Result
from cfcore.evaluation.verdicts import Standings
from cfcore.reporting.names import model_names
from cfcore.reporting.verdict import short_name, what_is_missing, why_it_cannot_tell
from cfcore.text import capitalized, for_latex, for_markdown_file

_SEGMENT_TITLES = SEGMENTS | REPEAT_SEGMENTS


def segment_figures(standings: Standings) -> pd.DataFrame:
    """Return a row for each model, best first, with the standings' metric in each segment.

    A segment is a part of the test, such as the long tail. If the test was repeated with several
    seeds, each segment has a second column for the spread between those runs.
    """
    metric = standings.metric
    results = standings.ordered
    columns = {}
    for segment in standings.segments:
        title = _SEGMENT_TITLES[segment]
        columns[title] = [metric.value(result, segment, standings.n) for result in results]
        if standings.study.rules.runs > 1:
            spreads = [metric.spread(result, segment, standings.n) for result in results]
            columns[f"± {title}"] = spreads
    table = pd.DataFrame(columns).astype(float)
    table.insert(0, "Model", model_names([result.spec for result in results]))
    return table


def all_figures(standings: Standings) -> pd.DataFrame:
    """Return `segment_figures`, with a column for every other metric that some model has."""
    results = standings.ordered
    table = segment_figures(standings)
    for metric in METRICS.values():
        if metric != standings.metric and best_first(results, metric, "all", standings.n):
            values = [metric.value(result, "all", standings.n) for result in results]
            table[capitalized(metric.title)] = pd.Series(values, dtype=float)
    return table


def slice_figures(slices: pd.DataFrame, standings: Standings, result: Result) -> pd.DataFrame:
    """Reshape the table of `Evaluation.slices` to one row for each group of held-out items.

    A row has the group's size, the share of its users for whom `result` has no hit, and then
    every model's figure, starting with that of `result`.
    """
    by_model = {model: rows.reset_index(drop=True) for model, rows in slices.groupby("model")}
    headings = {"slice": "Group", "users": "Users", "cases": "Held out", "no_hit": "No hit"}
    groups = by_model[result.spec.text][list(headings)].rename(columns=headings)
    others = [other for other in standings.ordered if other is not result]
    figures = [
        by_model[model.spec.text]["value"].rename(short_name(model, standings))
        for model in (result, *others)
    ]
    return pd.concat([groups, *figures], axis="columns")


class _Markup(NamedTuple):
    """How a markup language writes the cells of a table.

    Attributes:
        escape: A function that makes a model's name safe to write.
        bold: A format string that sets its one argument in bold.
        plus_minus: The sign between a figure and its spread.
    """

    escape: Callable[[str], str]
    bold: str
    plus_minus: str


def as_markdown(standings: Standings) -> str:
    """Return the standings' metric by model and segment as a Markdown table with a caption."""
    header, *rows = _cells(standings, _Markup(for_markdown_file, "**{}**", "±"))
    alignments = ["---"] + ["---:"] * len(standings.segments)
    lines = [f"| {' | '.join(cells)} |" for cells in (header, alignments, *rows)]
    return "\n".join([*lines, "", _caption(standings), ""])


def as_latex(standings: Standings) -> str:
    """Return the standings' metric by model and segment as a table for LaTeX's booktabs."""
    cells = _cells(standings, _Markup(_latex_name, r"\textbf{{{}}}", r"$\pm$"))
    header, *rows = (rf"    {' & '.join(row)} \\" for row in cells)
    alignments = "l" + "r" * len(standings.segments)
    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{for_latex(_caption(standings))}}}",
        rf"  \begin{{tabular}}{{{alignments}}}",
        r"    \toprule",
        header,
        r"    \midrule",
        *rows,
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_name(name: str) -> str:
    """Return a model's name as the first cell of a row in LaTeX."""
    # Without braces, a name that starts with [ or * would be read as part of the line break
    # before it.
    return f"{{{for_latex(name)}}}"


def _cells(standings: Standings, markup: _Markup) -> list[Sequence[str]]:
    """Return the cells of a table by row: the header, and then each model, best first."""
    names = [markup.escape(result.spec.title) for result in standings.ordered]
    columns = [["Model", *names]]
    for segment in standings.segments:
        columns.append([_SEGMENT_TITLES[segment], *_figure_cells(standings, segment, markup)])
    return list(zip(*columns, strict=True))


def _figure_cells(standings: Standings, segment: str, markup: _Markup) -> list[str]:
    """Return each model's figure in a segment as text. All that round to the best are bold."""
    verdict = standings.verdict(segment)
    best = f"{verdict.value:.3f}" if verdict else None
    cells = []
    for result in standings.ordered:
        value = standings.metric.value(result, segment, standings.n)
        if value is None:
            cells.append("n/a")
            continue
        cell = f"{value:.3f}"
        if cell == best:
            cell = markup.bold.format(cell)
        spread = standings.metric.spread(result, segment, standings.n)
        if spread is not None:
            cell += f" {markup.plus_minus} {spread:.3f}"
        cells.append(cell)
    return cells


def _caption(standings: Standings) -> str:
    """Return a table's caption, which names the metric and the split and has any caveats."""
    subject = f"{capitalized(standings.label)} on {standings.study.split.name}"
    runs = standings.study.rules.runs
    if runs > 1:
        subject += f", as the mean and the standard deviation of {runs} runs"
    closing = why_it_cannot_tell(standings, Words()) or "The best of each column is bold."
    return " ".join([f"{subject}.", *what_is_missing(standings, Words()), closing])
