"""Standings as people read them: the verdict, the leaderboard, and tables for a page or a paper."""

from collections.abc import Callable, Sequence
from html import escape

import pandas as pd

from cfcore.data.words import Words
from cfcore.evaluation.comparisons import best_first
from cfcore.evaluation.intervals import Estimate
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.obstacles import Obstacle
from cfcore.evaluation.rules import REPEAT_SEGMENTS, SEGMENTS
from cfcore.evaluation.study import Result
from cfcore.evaluation.verdicts import Standings
from cfcore.reporting.charts.dots import Dot, Row, dot_chart
from cfcore.reporting.charts.style import looks
from cfcore.reporting.findings import what_is_missing, why_it_cannot_tell
from cfcore.text import capitalized, for_latex, for_markdown_file

VERDICT_STYLE = """
.verdicts { display: grid; grid-template-columns: repeat(auto-fit, minmax(190px, 1fr)); gap: 0.6rem; }
.verdict { border: 1px solid #8884; border-left: 5px solid; border-radius: 0.5rem; padding: 0.4rem 0.7rem; }
.verdict > div { line-height: 1.35; overflow-wrap: anywhere; }
.verdict .place, .verdict .margin { font-size: 0.85rem; }
.verdict .name { font-size: 1.2rem; font-weight: 700; }
.verdict .name span { font-weight: 400; font-size: 1rem; margin-left: 0.3rem; }
.verdict .sure { padding: 0 0.45rem; border-radius: 0.6rem; background: #8883; float: right; }
.verdict .sure.clear { background: #009e7344; font-weight: 600; }
"""
HOW_TO_READ_DIFFERENCES = (
    "Each dot is a difference, with its 95% interval. A filled dot is a clear one: its p-value stays below 0.05 "
    "(0.001 on a sample) after Holm's correction over every two models in every segment."
)


def _colours(standings: Standings) -> dict[int, str]:
    styles = looks(result.spec for result in standings.results)
    return {id(result): look.colour for result, look in zip(standings.results, styles, strict=True)}


def _shown_segments(standings: Standings) -> list[str]:
    return [segment for segment in standings.segments if segment in SEGMENTS]


def _short_name(result: Result, standings: Standings) -> str:
    """The settings are needed only where a model takes part more than once."""
    namesakes = sum(
        each.spec.method.title == result.spec.method.title for each in standings.results
    )
    return result.spec.title if namesakes > 1 else result.spec.method.title


def headline(standings: Standings, words: Words) -> str:
    """Return the recommendation in one sentence, which names the metric and the split."""
    split = standings.study.split.name
    if standings.obstacle() is Obstacle.TOO_FEW_USERS:
        return f"There are too few {words.user}s in this test on {split} to choose a model."
    if standings.obstacle():
        return f"This test on {split} cannot tell the models apart."
    verdict = standings.verdict()
    if verdict is None:
        return f"None of these models has a figure for {standings.label}."
    leader = _short_name(verdict.leader, standings)
    by = f"by {standings.label} on {split}"
    close = [_short_name(result, standings) for result in verdict.close]
    also_close = f", and {_few_names(close[1:])} may be as good" if close[1:] else ""
    best = "the best " if len(standings.results) > 1 else ""
    sentence = {
        "clear": f"{leader} leads {by}."
        if standings.is_partial
        else f"{leader} is the best choice here, {by}.",
        "close": f"{leader} leads {by}, but {_few_names(close)} may be as good.",
        "tie": f"{leader} ties with {_few_names(close[:1])} {by}{also_close}.",
        "untested": f"{leader} has {best}{standings.label} {verdict.value:.3f} on {split}.",
    }[verdict.status]
    return f"Partial result: {sentence}" if standings.is_partial else sentence


def _few_names(names: Sequence[str]) -> str:
    """Return one or two names in full, and the number of any more."""
    return " and ".join(names) if len(names) < 3 else f"{len(names)} others"


def _card(standings: Standings, segment: str, place: str, words: Words) -> str:
    """Return one segment's leader as HTML, or the reason why it has none."""
    verdict = standings.verdict(segment)
    if verdict is None:
        if not standings.study.case_count(segment):
            reason = "No cases"
        elif standings.obstacle(segment) is Obstacle.TOO_FEW_USERS:
            reason = f"Too few {words.user}s"
        else:
            reason = "Cannot tell"
        return f'<div class="verdict"><div class="place">{escape(place)}</div><div class="name">{reason}</div></div>'
    captions = {"clear": "clear win", "close": "too close to call", "tie": "a tie"}
    caption, style = (
        captions.get(verdict.status, ""),
        "sure clear" if verdict.status == "clear" else "sure",
    )
    sure = f'<span class="{style}">{escape(caption)}</span>' if caption else ""
    margin = ""
    if closest := verdict.closest:
        behind = verdict.value - closest.lead.value
        share = f" ({abs(closest.lead.value) / behind:.0%})" if behind >= 0.001 else ""
        margin = (
            f"{abs(closest.lead.value):.3f}{share} ahead of {_short_name(closest.worse, standings)}"
        )
    return (
        f'<div class="verdict" style="border-left-color: {_colours(standings)[id(verdict.leader)]}">'
        f'<div class="place">{sure}{escape(place)}</div>'
        f'<div class="name">{escape(_short_name(verdict.leader, standings))} <span>{verdict.value:.3f}</span></div>'
        f'<div class="margin">{escape(margin)}</div></div>'
    )


def verdict_cards(standings: Standings, words: Words) -> str:
    """HTML for `VERDICT_STYLE`."""
    places = {"all": "Overall", "head": f"Popular {words.item}s", "tail": "The long tail"}
    cards = (_card(standings, each, places[each], words) for each in _shown_segments(standings))
    return f'<div class="verdicts">{"".join(cards)}</div>'


def _rows(
    standings: Standings, dots: Callable[[Result, str], Dot | None], own: Result | None
) -> list[Row]:
    colours, segments = _colours(standings), _shown_segments(standings)
    return [
        Row(
            each.spec.method.title,
            each.spec.details,
            colours[id(each)],
            [dots(each, name) for name in segments],
            own is not None and each.spec == own.spec,
        )
        for each in standings.ordered
    ]


def leaderboard(standings: Standings, own: Result | None = None) -> str:
    """The models, best first, as dots with their 95% intervals. `own` stands out."""
    metric, n = standings.metric, standings.n
    leaders = {
        segment: verdict.leader
        for segment in standings.segments
        if (verdict := standings.verdict(segment))
    }

    def dot(result: Result, segment: str) -> Dot | None:
        estimate = metric.estimate(result, segment, n)
        return estimate and Dot(estimate, strong=leaders.get(segment) is result)

    headings = [SEGMENTS[segment] for segment in _shown_segments(standings)]
    return dot_chart(
        capitalized(standings.label),
        headings,
        _rows(standings, dot, own),
        from_zero=metric.sign > 0,
    )


def differences(standings: Standings, baseline: Result) -> str:
    """Each model's figure less the baseline's. A filled dot is a clear difference."""

    def dot(result: Result, segment: str) -> Dot | None:
        if not (compared := standings.between(result, baseline, segment)):
            return None
        value, low, high = compared.lead
        lead = compared.lead if compared.better is result else Estimate(-value, -high, -low)
        return Dot(lead, strong=compared.is_clear, filled=compared.is_clear)

    rows = [
        row
        for row, result in zip(_rows(standings, dot, None), standings.ordered, strict=True)
        if result is not baseline
    ]
    headings = [SEGMENTS[segment] for segment in _shown_segments(standings)]
    return dot_chart(
        f"Against {_short_name(baseline, standings)}", headings, rows, from_zero=True, signed=True
    )


def all_figures(standings: Standings) -> pd.DataFrame:
    """The chosen metric by segment, and then every other metric that some model has, in the leaderboard's order."""
    results, n = standings.ordered, standings.n
    columns: dict[str, Sequence[object]] = {"Model": [result.spec.title for result in results]}
    for segment in standings.segments:
        title = (SEGMENTS | REPEAT_SEGMENTS)[segment]
        columns[title] = [standings.metric.value(result, segment, n) for result in results]
        if standings.study.rules.runs > 1:
            columns[f"± {title}"] = [
                standings.metric.spread(result, segment, n) for result in results
            ]
    for metric in METRICS.values():
        if metric != standings.metric and best_first(results, metric, "all", n):
            columns[capitalized(metric.title)] = [
                metric.value(result, "all", n) for result in results
            ]
    return pd.DataFrame(columns).astype(dict.fromkeys(list(columns)[1:], float))


def slice_figures(slices: pd.DataFrame, standings: Standings, result: Result) -> pd.DataFrame:
    """`Evaluation.slices` with a row for each slice: one result's share of users without a hit, and every figure."""
    by_model = {model: rows.reset_index(drop=True) for model, rows in slices.groupby("model")}
    own = by_model[result.spec.text]
    sizes = {
        "Group": own["slice"],
        "Users": own["users"],
        "Held out": own["cases"],
        "No hit": own["no_hit"],
    }
    others = [each for each in standings.ordered if each is not result]
    figures = [
        by_model[each.spec.text]["value"].rename(_short_name(each, standings))
        for each in (result, *others)
    ]
    return pd.concat([pd.DataFrame(sizes), *figures], axis="columns")


def _cells(
    standings: Standings, text: Callable[[str], str], bold: str, plus_minus: str
) -> list[list[str]]:
    """A header and a row for each model. Figures that round to the best of their column are all marked."""
    metric, n, results = standings.metric, standings.n, standings.ordered
    columns = [["Model", *(text(result.spec.title) for result in results)]]
    for segment in standings.segments:
        best, cells = f"{verdict.value:.3f}" if (verdict := standings.verdict(segment)) else "", []
        for result in results:
            value, spread = metric.value(result, segment, n), metric.spread(result, segment, n)
            cell = "n/a" if value is None else f"{value:.3f}"
            after = "" if value is None or spread is None else f" {plus_minus} {spread:.3f}"
            cells.append((bold.replace("…", cell) if cell == best else cell) + after)
        columns.append([(SEGMENTS | REPEAT_SEGMENTS)[segment], *cells])
    return list(map(list, zip(*columns, strict=True)))


def _caption(standings: Standings) -> str:
    runs = standings.study.rules.runs
    spread = f", as the mean and the standard deviation of {runs} runs" if runs > 1 else ""
    sentences = [f"{capitalized(standings.label)} on {standings.study.split.name}{spread}."]
    sentences += what_is_missing(standings, Words())
    sentences.append(why_it_cannot_tell(standings, Words()) or "The best of each column is bold.")
    return " ".join(sentences)


def as_markdown(standings: Standings) -> str:
    header, *rows = _cells(standings, for_markdown_file, "**…**", "±")
    lines = [
        f"| {' | '.join(cells)} |"
        for cells in (header, ["---", *["---:"] * (len(header) - 1)], *rows)
    ]
    return "\n".join([*lines, "", _caption(standings)]) + "\n"


def as_latex(standings: Standings) -> str:
    """It needs the package booktabs."""
    # The braces keep a name that starts with [ or * from being read as part of the line break before it.
    header, *rows = _cells(
        standings, lambda name: f"{{{for_latex(name)}}}", r"\textbf{…}", r"$\pm$"
    )
    header_line, *lines = (f"    {' & '.join(cells)} \\\\" for cells in (header, *rows))
    opening = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{for_latex(_caption(standings))}}}",
    ]
    tabular = [
        rf"  \begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"    \toprule",
        header_line,
        r"    \midrule",
        *lines,
    ]
    return (
        "\n".join([*opening, *tabular, r"    \bottomrule", r"  \end{tabular}", r"\end{table}"])
        + "\n"
    )
