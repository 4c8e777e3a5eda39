import csv
import html
import io
import re

import pandas as pd
import pytest

from cfcore.csv_writing import to_csv
from cfcore.text import for_chart, for_markdown


def cells(frame):
    return list(csv.reader(io.StringIO(to_csv(frame), newline="")))


@pytest.mark.parametrize("dtype", ["str", object, "category"])
@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "  =1", "\t1", "-1+1", "-3\n=1"]
)
def test_a_formula_is_defused_in_cells_and_headers(text, dtype):
    assert cells(pd.DataFrame({text: pd.Series([text], dtype=dtype)})) == [["'" + text]] * 2


@pytest.mark.parametrize(
    "text", ["-3", "+0.5", "007", "M*A*S*H", 'a,"b"', "a\n=1", "a\r=1", "Amélie", "1+1=2"]
)
def test_other_text_stays_one_cell_as_it_is(text):
    assert cells(pd.DataFrame({"title": [text], "score": [-1.5]})) == [
        ["title", "score"],
        [text, "-1.5"],
    ]


def test_a_missing_cell_is_empty():
    assert cells(pd.DataFrame({"a": [None, "x"], "b": [1, 2]}))[1] == ["", "1"]


@pytest.mark.parametrize("text", ["M*A*S*H", "![a](b.png)", "$x$ [y] `z` <b> _a_ # \\ ~~s~~ |"])
def test_markdown_has_no_live_punctuation(text):
    escaped = for_markdown(text)
    assert re.fullmatch(r"(\\.|[A-Za-z ])*", escaped)
    assert re.sub(r"\\(.)", r"\1", escaped) == text


@pytest.mark.parametrize(("text", "span"), [(":smile:", "` :smile: `"), ("a->`b", "`` a->`b ``")])
def test_what_markdown_rewrites_despite_backslashes_becomes_a_code_span(text, span):
    assert for_markdown(f"See {text}") == f"See {span}"


def test_chart_text_has_no_tags_templates_or_math():
    text = "<a href='x'>A & B</a> %{y} $5 or $6"
    assert not re.search(r"[<>$]|%\{", for_chart(text))
    assert html.unescape(for_chart(text)) == text
