"""Keeping users' text text, wherever it goes."""

import html
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Links, :emoji: and arrows are found after backslashes are resolved, so only a code span keeps them.
_REWRITTEN = re.compile(r":\S|@.+\.\w|www\.|->|<-|--|[<>~]=", re.IGNORECASE)
# A cell that starts like a formula, unless it is a plain number such as -3.
_FORMULA = r"(?:\s*[=+\-@]|[\t\r])"
_ARTICLE_LAST = re.compile(r"^(.+), (The|An?)$")
_NUMBER = r"[+-]?[0-9]+(\.[0-9]+)?"
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "β": r"$\beta$", "-": "-{}",
}  # fmt: skip


def number(value: float, digits: int = 4) -> str:
    """With `digits` significant ones, or all those before the point, and never an exponent."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:.0f}"
    return np.format_float_positional(round(value, 12) + 0.0, digits, fractional=False, trim="-")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """Rounded, as suits an estimate."""
    if seconds < 90:
        return plural(max(1, round(seconds)) if seconds < 15 else 5 * round(seconds / 5), "second")
    return (
        plural(round(seconds / 60), "minute")
        if seconds < 5400
        else plural(round(seconds / 3600), "hour")
    )


def capitalized(title: str) -> str:
    """For the start of a line. A name with capitals of its own, such as nDCG, stays as it is."""
    return title.capitalize() if title.islower() else title


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def short_title(title: str, longest: int) -> str:
    """For a label with little room: "Matrix, The (1999)" is "The Matrix"."""
    bare = title.split(" (")[0] if title.endswith(")") else title
    return shortened(_ARTICLE_LAST.sub(r"\2 \1", bare), longest)


def for_markdown(text: str) -> str:
    """Text that Streamlit's Markdown shows as it is."""
    return " ".join(map(_markdown_word, text.split()))


def _markdown_word(word: str) -> str:
    if not _REWRITTEN.search(word) or re.fullmatch(r"\d\d:\d\d", word):
        return _PUNCTUATION.sub(r"\\\1", word)
    fence = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
    return f"{fence} {word} {fence}"


def for_markdown_file(text: str) -> str:
    """Text for a table cell in any Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def for_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def for_chart(text: str) -> str:
    """Text that Plotly shows as it is: it reads HTML tags, %{templates} and $math$."""
    return html.escape(text, quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """CSV in which no cell is a spreadsheet formula: a cell that would be starts with an apostrophe."""
    # Python's csv module quotes only the line ends that it writes itself, so it must write both.
    return without_formulas(frame).to_csv(index=False, header=header, lineterminator="\r\n")


def csv_chunks(frames: Iterable[pd.DataFrame]) -> Iterator[str]:
    """One CSV file from several frames with the same columns."""
    return (to_csv(frame, header=index == 0) for index, frame in enumerate(frames))


def without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool", "datetime"]):
        safe[name] = _defused(frame[name].astype("str"))
    return safe.set_axis(_defused(pd.Series(frame.columns, dtype="str")).tolist(), axis="columns")


def _defused(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells.mask(needs_apostrophe(cells), "'" + cells)


def needs_apostrophe(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Return which cells `to_csv` puts an apostrophe before.

    Those are formulas, and also text that only looks like a protected formula, so that
    `without_apostrophes` can tell the two apart.
    """
    return cells.str.match(f"'*{_FORMULA}") & ~cells.str.fullmatch(_NUMBER)


def without_apostrophes(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Undo the protection of `to_csv` in one column.

    A column that also has an unprotected formula was not protected, and is returned as it is.
    """
    has_apostrophe = cells.str.startswith("'")
    if not has_apostrophe.any() or (needs_apostrophe(cells) & ~has_apostrophe).any():
        return cells
    rest = cells.str[1:]
    return cells.mask(has_apostrophe & needs_apostrophe(rest), rest)
