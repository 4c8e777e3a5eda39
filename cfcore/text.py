"""Formatting numbers and titles, and escaping users' text for Markdown, LaTeX, charts and CSV."""

import html
import re

import numpy as np
import pandas as pd

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Streamlit rewrites links, :emoji: and arrows after it has resolved backslashes, so only a code
# span keeps them as they are.
_REWRITTEN_BY_STREAMLIT = re.compile(r":\S|@.+\.\w|www\.|->|<-|--|[<>~]=", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d\d:\d\d")
_MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>|&~$])")
_ARTICLE_LAST = re.compile(r"^(.+), (The|An?)$")
# The scripts that run from right to left, and Unicode's controls of the direction of text.
_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_DIRECTION_CONTROLS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")

# A spreadsheet takes a cell for a formula if it starts with one of these signs, even after spaces,
# or with one of these controls. A number such as -3 is an exception.
_FORMULA_SIGNS = ("=", "+", "-", "@")
_FORMULA_CONTROLS = ("\t", "\r")
_NUMBER = r"[+-]?[0-9]+(\.[0-9]+)?"

# Digits beyond this many decimals are noise from floating-point arithmetic.
_MOST_DECIMALS = 12

# An estimated duration is given in coarser units as it grows. These are in seconds.
_MINUTE = 60
_HOUR = 3600
_COARSE_SECONDS_FROM = 15
_COARSE_SECONDS_STEP = 5
_MINUTES_FROM = 90
_HOURS_FROM = 90 * _MINUTE

_LATEX_ESCAPES = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "β": r"$\beta$",
    "-": "-{}",
}


def number(value: float, digits: int = 4) -> str:
    """Format a number with `digits` significant digits, and never with an exponent.

    A large number keeps all its digits before the point. Zeros at the end of decimals are dropped.
    """
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:.0f}"
    rounded = round(value, _MOST_DECIMALS) + 0.0  # Adding 0 turns -0.0 into 0.0.
    return np.format_float_positional(rounded, digits, fractional=False, trim="-")


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 user" or "1,200 users"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def duration(seconds: float) -> str:
    """Return a time span in words, rounded as suits an estimate: "20 seconds" or "3 minutes"."""
    if seconds < _COARSE_SECONDS_FROM:
        return plural(max(1, round(seconds)), "second")
    if seconds < _MINUTES_FROM:
        return plural(_COARSE_SECONDS_STEP * round(seconds / _COARSE_SECONDS_STEP), "second")
    if seconds < _HOURS_FROM:
        return plural(round(seconds / _MINUTE), "minute")
    return plural(round(seconds / _HOUR), "hour")


def capitalized(title: str) -> str:
    """Capitalize a title for the start of a line, unless it has capitals already, as nDCG does."""
    return title.capitalize() if title.islower() else title


def shortened(text: str, longest: int) -> str:
    """Return the text in at most `longest` characters, ending in an ellipsis if it was cut."""
    if len(text) <= longest:
        return text
    return text[: longest - 1].rstrip() + "…"


def short_title(title: str, longest: int) -> str:
    """Return a title in at most `longest` characters, for a label with little room.

    Brackets at the end are dropped, and the article is put first: "Matrix, The (1999)" becomes
    "The Matrix".
    """
    if title.endswith(")"):
        title = title.split(" (")[0]
    return shortened(_ARTICLE_LAST.sub(r"\2 \1", title), longest)


def isolated(name: str) -> str:
    """Return a name in a form that cannot reorder the words and figures around it.

    One that runs from right to left is put between Unicode's invisible marks for that purpose.
    """
    name = _DIRECTION_CONTROLS.sub("", name)
    if _RIGHT_TO_LEFT.search(name):
        return f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"
    return name


def in_sentence(name: str, longest: int = 50) -> str:
    """Return a name for use within a sentence: isolated, and in at most `longest` characters."""
    return isolated(name if len(name) <= longest else short_title(name, longest))


def for_markdown(text: str) -> str:
    """Escape text so that Streamlit's Markdown shows it literally, on one line."""
    return " ".join(map(_markdown_word, text.split()))


def _markdown_word(word: str) -> str:
    """Escape one word for Streamlit's Markdown: with backslashes, or if need be as a code span."""
    if not _REWRITTEN_BY_STREAMLIT.search(word) or _TIME_OF_DAY.fullmatch(word):
        return _PUNCTUATION.sub(r"\\\1", word)
    # The fence of a code span must be longer than any run of backticks inside it.
    longest_run = max(map(len, re.findall("`+", word)), default=0)
    fence = "`" * (longest_run + 1)
    return f"{fence} {word} {fence}"


def for_markdown_file(text: str) -> str:
    """Escape text for a table cell of a Markdown file, and put it on one line."""
    one_line = " ".join(text.split())
    return _MARKDOWN_SYNTAX.sub(r"\\\1", one_line)


def for_latex(text: str) -> str:
    """Escape text so that LaTeX prints it literally, and put it on one line."""
    one_line = " ".join(text.split())
    return "".join(_LATEX_ESCAPES.get(character, character) for character in one_line)


def for_chart(text: str) -> str:
    """Escape text so that Plotly finds no HTML tags, %{templates} or $math$ in it."""
    return html.escape(text, quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def with_apostrophes(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Put an apostrophe before each cell that a spreadsheet could take for a formula."""
    return cells.mask(needs_apostrophe(cells), "'" + cells)


def needs_apostrophe(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Return which cells `with_apostrophes` puts an apostrophe before.

    Those are formulas, and also text that only looks like a protected formula, so that
    `without_apostrophes` can tell the two apart.
    """
    bare = cells.str.lstrip("'")
    has_sign = bare.str.lstrip().str.startswith(_FORMULA_SIGNS)
    has_control = bare.str.startswith(_FORMULA_CONTROLS)
    return (has_sign | has_control) & ~cells.str.fullmatch(_NUMBER)


def without_apostrophes(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Remove from one column the apostrophes that `with_apostrophes` puts before formulas.

    A column that also has an unprotected formula was not protected, and is returned as it is.
    """
    has_apostrophe = cells.str.startswith("'")
    if not has_apostrophe.any() or (needs_apostrophe(cells) & ~has_apostrophe).any():
        return cells
    rest = cells.str[1:]
    return cells.mask(has_apostrophe & needs_apostrophe(rest), rest)
