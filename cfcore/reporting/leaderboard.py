"""Standings as pictures that need no script: verdict cards, the leaderboard and differences."""

from collections.abc import Sequence
from html import escape

from cfcore.data.words import Words
from cfcore.evaluation.intervals import Estimate
from cfcore.evaluation.rules import SEGMENTS
from cfcore.evaluation.study import Result
from cfcore.evaluation.verdicts import Standings
from cfcore.reporting.charts.dots import Dot, DotRow, dot_chart
from cfcore.reporting.charts.style import looks
from cfcore.reporting.names import differing_settings, settings_in_words
from cfcore.reporting.verdict import in_brief, short_name
from cfcore.text import capitalized

CARD_STYLE = """
.verdicts {
  display: grid; grid-template-columns: repeat(auto-fit, minmax(190px, 1fr)); gap: 0.6rem;
}
.verdict {
  border: 1px solid #8884; border-left: 5px solid; border-radius: 0.5rem; padding: 0.4rem 0.7rem;
}
.verdict > div { line-height: 1.35; overflow-wrap: anywhere; }
.verdict .place, .verdict .margin { font-size: 0.85rem; }
.verdict .name { font-size: 1.2rem; font-weight: 700; }
.verdict .name span { font-weight: 400; font-size: 1rem; margin-left: 0.3rem; }
.verdict .sure { padding: 0 0.45rem; border-radius: 0.6rem; background: #8883; float: right; }
.verdict .sure.clear { background: #009e7344; font-weight: 600; }
"""


def verdict_cards(standings: Standings, words: Words) -> str:
    """Return HTML with a card on the leader of each segment. `CARD_STYLE` is its style sheet."""
    cards = [_card(standings, segment, words) for segment in _popularity_segments(standings)]
    return f'<div class="verdicts">{"".join(cards)}</div>'


def _card(standings: Standings, segment: str, words: Words) -> str:
    """Return one segment's leader as HTML, or the reason why it has none."""
    brief = in_brief(standings, segment, words)
    verdict = standings.verdict(segment)
    if verdict is None:
        return (
            f'<div class="verdict"><div class="place">{escape(brief.place)}</div>'
            f'<div class="name">{escape(brief.outcome)}</div></div>'
        )
    badge = ""
    if brief.certainty:
        classes = "sure clear" if verdict.status == "clear" else "sure"
        badge = f'<span class="{classes}">{escape(brief.certainty)}</span>'
    return (
        f'<div class="verdict" style="border-left-color: {_colour(verdict.leader, standings)}">'
        f'<div class="place">{badge}{escape(brief.place)}</div>'
        f'<div class="name">{escape(brief.outcome)} <span>{verdict.value:.3f}</span></div>'
        f'<div class="margin">{escape(brief.margin)}</div></div>'
    )


def leaderboard(standings: Standings, highlighted: Result | None = None) -> str:
    """Return an SVG of the models, best first, as dots with their 95% intervals.

    Each segment has a panel, in which the leader's figure is bold. The row of the `highlighted`
    result is shaded.
    """
    segments = _popularity_segments(standings)
    verdicts = {segment: standings.verdict(segment) for segment in segments}
    rows = []
    for result in standings.ordered:
        dots = []
        for segment, verdict in verdicts.items():
            estimate = standings.metric.estimate(result, segment, standings.n)
            is_leader = verdict is not None and verdict.leader is result
            dots.append(Dot(estimate, is_bold=is_leader) if estimate else None)
        is_highlighted = highlighted is not None and result.spec == highlighted.spec
        rows.append(_row(result, standings, dots, is_highlighted))
    headings = [SEGMENTS[segment] for segment in segments]
    higher_is_better = standings.metric.sign > 0
    return dot_chart(capitalized(standings.label), headings, rows, from_zero=higher_is_better)


def differences(standings: Standings, baseline: Result) -> str:
    """Return an SVG of each other model's figure minus the baseline's, in each segment."""
    segments = _popularity_segments(standings)
    rows = []
    for result in standings.ordered:
        if result is not baseline:
            dots = [_difference(standings, result, baseline, segment) for segment in segments]
            rows.append(_row(result, standings, dots))
    title = f"Against {short_name(baseline, standings)}"
    headings = [SEGMENTS[segment] for segment in segments]
    return dot_chart(title, headings, rows, from_zero=True, signed=True)


def _difference(standings: Standings, result: Result, baseline: Result, segment: str) -> Dot | None:
    """Return the dot for a result's figure minus the baseline's, or None if they are not paired.

    The dot is filled if the difference is clear.
    """
    comparison = standings.between(result, baseline, segment)
    if comparison is None:
        return None
    difference = comparison.lead
    if comparison.better is baseline:
        value, low, high = comparison.lead
        difference = Estimate(-value, -high, -low)
    return Dot(difference, is_bold=comparison.is_clear, is_filled=comparison.is_clear)


def _row(
    result: Result, standings: Standings, dots: Sequence[Dot | None], is_highlighted: bool = False
) -> DotRow:
    """Return a dot chart's row with a result's colour, name and distinguishing settings."""
    colour = _colour(result, standings)
    method = result.spec.method
    variants = [other.spec for other in standings.results if other.spec.method == method]
    settings = settings_in_words(result.spec, differing_settings(variants))
    return DotRow(method.title, settings, colour, dots, is_highlighted)


def _colour(result: Result, standings: Standings) -> str:
    """Return the colour that one of the standings' results has in every chart."""
    all_looks = looks(other.spec for other in standings.results)
    pairs = zip(standings.results, all_looks, strict=True)
    return next(look.colour for other, look in pairs if other is result)


def _popularity_segments(standings: Standings) -> list[str]:
    """Return those of "all", "head" and "tail" on which the standings' metric is taken."""
    return [segment for segment in standings.segments if segment in SEGMENTS]
