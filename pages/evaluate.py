"""Evaluate: recall and precision on the short head and the long tail."""

import streamlit as st

from cfcore.models.registry import paper_lineup
from cfcore.ui import choices, forms, jobs, notices, shell, widgets
from cfcore.ui.views import results as views
from cfcore.ui.views import setup, takeaway
from cfcore.workflows.display import recall_table

lab = shell.enter()

with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
    specs = setup.lineup(lab, choices.LINEUP, paper_lineup(lab.data.implicit))
    rules = setup.controls(lab.data)
    takeaway.opener()
    protocol = widgets.switch(choices.PROTOCOL) if rules.sampling == "exact" else "sampled"
    n = int(widgets.slider(choices.AT, range(1, rules.max_n + 1), str(min(10, rules.max_n))))
    forms.settings_form(rules, lab.data, ["head_share"])

test = setup.current(lab, rules)
takeaway.check_opened(test)
if not specs:
    notices.info("The line-up is empty. Add some models.")
    raise jobs.Halted
evaluation = views.run(test, specs)
results, is_complete, has_cases = evaluation.results, len(evaluation.outcomes) == len(specs), len(test.study.cases) > 0

with st.container(key="findings"):
    if is_complete:
        views.conclusions(evaluation.findings(protocol, n))
if has_cases:
    views.chart(results, protocol, n)

notices.conclusion(f"Recall@{n}, {test.study.protocol_name(protocol)}")
notices.caption(" ".join([test.description, *evaluation.notes]))
widgets.table(recall_table(results, protocol, n), rows=15)
widgets.download_csv("Table", f"recall-{protocol}.csv", lambda: evaluation.table(protocol, n))

if has_cases and len(results) > 1 and (more := widgets.detail("Is the difference real?")).open:
    with more:
        views.paired(evaluation, protocol, n)
if has_cases and (more := widgets.detail("Where does each model win?")).open:
    with more:
        views.by_group(results, protocol, n)
if has_cases and rules.sampling == "exact" and (more := widgets.detail("What is in the lists?")).open:
    with more:
        views.list_metrics(results, n)
if is_complete and (more := widgets.detail("Take it with you")).open:
    with more:
        takeaway.downloads(evaluation, protocol, n)
