"""An evaluation as one HTML page that needs no network."""

from html import escape
from typing import TYPE_CHECKING

import pandas as pd
from plotly.io import templates
from plotly.offline import get_plotlyjs

from cfcore.evaluation.findings import error_lesson, findings
from cfcore.workflows.charts import curves
from cfcore.workflows.charts.style import CHART_CONFIG, Figure
from cfcore.workflows.display import list_table, recall_table

if TYPE_CHECKING:
    from cfcore.workflows.evaluate import Evaluation

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 1100px; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; margin: 1rem 0 2rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.7rem; border-bottom: 1px solid #ddd; text-align: left; }
pre { background: #f1f4f8; padding: 1rem; overflow: auto; }
"""


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def _chart(figure: Figure) -> str:
    figure.update_layout(template=templates["plotly_white"])
    return str(
        figure.to_html(
            full_html=False, include_plotlyjs=False, config=CHART_CONFIG, default_height=figure.layout.height
        )
    )


def _table(frame: pd.DataFrame) -> str:
    return frame.to_html(index=False, border=0, na_rep="n/a", float_format="{:.3f}".format)


def html_report(evaluation: "Evaluation", protocol: str, n: int) -> str:
    loaded, study, results = evaluation.setup.loaded, evaluation.study, evaluation.results
    data = loaded.data
    size = f"{len(data):,} {data.noun}, {len(data.users):,} users, {len(data.items):,} items."
    parts = [_tag("h1", f"CF Lab report: {loaded.title}"), _tag("p", f"{size} {evaluation.setup.description}")]
    parts += [_tag("p", note) for note in (*evaluation.problems, *evaluation.notes)]
    for each in sorted(study.protocols, key=lambda name: name != protocol):
        parts += [_tag("h2", study.protocol_name(each).capitalize())]
        parts += ["<ul>", *(_tag("li", sentence) for sentence in findings(results, each, n)), "</ul>"]
        parts += [_chart(curves.recall_curves(results, each)), _chart(curves.precision_curves(results, each))]
        parts += [_tag("h3", f"Recall@{n} (cases)"), _table(recall_table(results, each, n))]
    if lesson := error_lesson(results, protocol, n):
        parts += [
            _tag("h2", "Predicting is not recommending"),
            _tag("p", lesson),
            _chart(curves.error_against_recall(results, protocol, n)),
        ]
    if "full" in study.protocols:
        parts += [_tag("h2", f"The top-{n} lists"), _table(list_table(results, n))]
    parts += [
        _tag("h2", "Data and settings"),
        _tag("p", loaded.terms),
        _tag("p", f"SHA-256 of the ratings: {data.digest}"),
        "<details><summary>Every setting, as an experiment "
        f"file</summary>{_tag('pre', evaluation.experiment(protocol, n).to_json())}</details>",
    ]
    head = f'<meta charset="utf-8"><title>CF Lab report</title><style>{_STYLE}</style><script>{get_plotlyjs()}</script>'
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>'
