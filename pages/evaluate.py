"""Evaluate: recall and precision on the short head and the long tail."""

import streamlit as st

from cfcore.evaluation import tables
from cfcore.models.registry import paper_lineup
from cfcore.ui import forms, jobs, notices, shell, widgets
from cfcore.ui.views import results as views
from cfcore.ui.views import setup, takeaway

lab = shell.enter()

with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
    specs = setup.lineup(lab, "models", paper_lineup(lab.data.implicit))
    rules = setup.controls(lab.data)
    takeaway.opener()
    protocol = "sampled"
    if rules.sampling == "exact":
        help = "Sampled ranks each case among random unrated items, as the paper does. Full ranks it among all of them."
        protocol = widgets.switch("protocol", "Protocol", {"sampled": "Sampled", "full": "Full"}, help)
    n = int(
        widgets.slider(
            "at",
            "Length (N)",
            range(1, rules.max_n + 1),
            "The sentences and tables use this N.",
            min(10, rules.max_n),
        )
    )
    forms.settings_form(rules, lab.data, ["head_share"])

test = setup.current(lab, rules)
takeaway.check_opened(test)
if not specs:
    notices.info("The line-up is empty. Add some models.")
    raise jobs.Halted
results, is_complete = views.run(test, specs)
if not results:
    raise jobs.Halted
study = results[0].study

with st.container(key="findings"):
    if is_complete:
        views.conclusions(results, protocol, n)
has_cases = len(study.cases) > 0
if has_cases:
    views.chart(results, protocol, n)

notices.conclusion(f"Recall@{n}, {study.protocol_name(protocol)}")
notices.caption(views.setting_line(test, study))
widgets.table(views.recall_table(results, protocol, n), rows=15)
for note in dict.fromkeys(note for result in results for note in result.ranks.notes):
    notices.caption(note)
widgets.download_csv("Table", f"recall-{protocol}.csv", lambda: tables.summary(results, protocol, n))

if has_cases and len(results) > 1 and (more := widgets.detail("Is the difference real?")).open:
    with more:
        views.paired(results, protocol, n)
if has_cases and (more := widgets.detail("Where does each model win?")).open:
    with more:
        views.by_group(results, protocol, n)
if has_cases and rules.sampling == "exact" and (more := widgets.detail("What is in the lists?")).open:
    with more:
        views.list_metrics(results, n)
if is_complete and (more := widgets.detail("Take it with you")).open:
    with more:
        takeaway.downloads(lab, test, results, protocol, n)
