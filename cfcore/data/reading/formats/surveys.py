"""Recognizing the exports of survey tools, which spread their header over several rows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cfcore.data.reading.names import plain

MOST_HEADER_ROWS = 3  # Qualtrics writes codes, questions and ids. Other tools write two rows.

# What SurveyMonkey writes below a question that has a single column.
_NO_SUBJECT = "Response", "Open-Ended Response"
_QUESTION_CODE = r"Q\d+([._#]\w+)*"
_IMPORT_ID = '"ImportId"'
# What the tools record about each response. Some of it would pass for ratings.
_BOOKKEEPING = re.compile(
    r"(start|end|recorded)date|status|responsetype|responseset|ipaddress|progress|duration"
    r"|finished|recipient\w+|external(data)?reference|location(latitude|longitude|accuracy)"
    r"|distributionchannel|userlanguage|collectorid|customdata\d*"
)


class SurveyHeader(NamedTuple):
    """The header of a survey's export.

    Attributes:
        height: The number of its rows.
        names: A name for each column.
        bookkeeping: The positions of the columns in which the tool describes each response.
    """

    height: int
    names: list[str]
    bookkeeping: list[int]


def survey_header(rows: Sequence[Sequence[str]]) -> SurveyHeader | None:
    """Return the header that a table's first rows make, or None if they are no survey's."""
    if len(rows) < MOST_HEADER_ROWS or len(rows[0]) != len(rows[1]) or not rows[0]:
        return None
    upper = [cell.strip() for cell in rows[0]]
    lower = [cell.strip() for cell in rows[1]]
    has_import_ids = any(_IMPORT_ID in cell for cell in rows[2])
    if has_import_ids or _has_codes_above_questions(upper, lower):
        full_names = [text or code for code, text in zip(upper, lower, strict=True)]
        short_names = list(map(_subject_of, upper, full_names))
    elif _has_questions_above_subjects(upper, lower, rows[2]):
        full_names, short_names = _names_of_subjects(upper, lower)
    else:
        return None
    # Two questions may be asked of the same subjects.
    uses = Counter(short_names)
    names = [
        short if uses[short] == 1 else full
        for short, full in zip(short_names, full_names, strict=True)
    ]
    bookkeeping = [at for at, name in enumerate(full_names) if _BOOKKEEPING.fullmatch(plain(name))]
    return SurveyHeader(MOST_HEADER_ROWS if has_import_ids else 2, names, bookkeeping)


def _has_codes_above_questions(upper: list[str], lower: list[str]) -> bool:
    """Return whether two rows are Qualtrics' codes, such as Q1_2, above the questions' text."""
    if not all(lower) or not any(re.fullmatch(_QUESTION_CODE, cell) for cell in upper):
        return False
    if list(map(plain, upper)) == list(map(plain, lower)):
        return False
    return "responseid" in map(plain, lower) or any(
        plain(code) == plain(text) for code, text in zip(upper, lower, strict=True)
    )


def _has_questions_above_subjects(
    upper: list[str], lower: list[str], first_answers: Sequence[str]
) -> bool:
    """Return whether two rows are SurveyMonkey's questions above the subjects that they ask about.

    A question stands only above its first column, and the respondent's id has no subject.
    """
    has_first_id = bool(first_answers and first_answers[0].strip())
    if not (upper[0] and not lower[0] and has_first_id):
        return False
    if any(cell in _NO_SUBJECT for cell in lower):
        return True
    subjects = [below for above, below in zip(upper, lower, strict=True) if not above]
    # A title that stands above a matrix has no question beside it.
    has_question = any(upper[1:])
    has_words = any(character.isalpha() for character in "".join(subjects))
    return has_question and has_words and all(subjects) and plain(upper[0]).startswith("respon")


def _subject_of(code: str, text: str) -> str:
    """Return what a column of a Qualtrics matrix asks about, which follows the question's text."""
    _, dash, subject = text.partition(" - ")
    return subject if dash and "_" in code else text


def _names_of_subjects(upper: list[str], lower: list[str]) -> tuple[list[str], list[str]]:
    """Return the names of SurveyMonkey's columns, with their questions and without them."""
    full_names = []
    short_names = []
    question = ""
    for above, subject in zip(upper, lower, strict=True):
        question = above or question
        if subject and subject not in _NO_SUBJECT:
            full_names.append(f"{question} - {subject}")
            short_names.append(subject)
        else:
            full_names.append(question)
            short_names.append(question)
    return full_names, short_names
