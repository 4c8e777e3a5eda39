"""Deciding which columns of a table of details hold titles and genres, and reading them by id."""

import html
from dataclasses import dataclass

import pandas as pd

from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.table import Table, listed

MOST_DETAILS = 30  # Each detail is held as text for every id, and is offered in the menus.
_LEAST_DISTINCT_TITLES = 0.5  # Titles seldom repeat, so at least this share of them is distinct.
_LEAST_SPACED_TITLES = 0.2  # If this share of the ids has several words, the ids are titles.
_MOST_ROWS_PER_ID = 3  # A table with more on average is a log, such as one of tags.
_NO_GENRES = "(no genres listed)", "unknown"


@dataclass(frozen=True, eq=False)
class Description:
    """A table of details, with the meaning of its columns.

    Attributes:
        table: The table.
        key: Its column of ids.
        title: Its column of titles, if it has one.
        is_guess: Whether that column was taken for its content, and not for its name.
        genres: Its column of genres, if it has one.
    """

    table: Table
    key: Column
    title: Column | None = None
    is_guess: bool = False
    genres: Column | None = None

    def frame(self) -> pd.DataFrame:
        """Return the details, indexed by id. An id keeps its first row, and the genres of all."""
        ids = pd.Index(self.key.by_row())
        columns = {}
        if _is_log(self.key) and self.genres is None:
            return pd.DataFrame(index=ids[:0])
        if self.title is not None:
            columns["title"] = _titles(self.table, self.title)
        if self.genres is not None:
            columns["genres"] = _merged_by_id(_genres(self.genres), ids)
        for column in self._facts()[:MOST_DETAILS]:
            columns[column.label] = column.by_row()
        by_row = pd.DataFrame(columns, index=range(len(ids))).set_axis(ids)
        return by_row[~ids.duplicated()]

    def notes(self) -> list[str]:
        """Return the notes on a guessed title column, and on columns beyond `MOST_DETAILS`."""
        notes = []
        if self.title is not None and self.is_guess:
            notes.append(
                f"No column of {source_name(self.table)} is called title, "
                f"so the titles are from '{self.title.label}'."
            )
        left_out = [column.label for column in self._facts()[MOST_DETAILS:]]
        left_out += self.table.labels[len(self.table.samples) :]
        if left_out:
            notes.append(limit_note(self.table, left_out))
        return notes

    def _facts(self) -> list[Column]:
        """Return the columns that are kept under their own labels, such as a country."""
        facts = []
        for column in _other_columns(self.table, self.key):
            # Under these labels a column would overwrite the titles or the genres.
            is_reserved = column.label == "title" or (column.label == "genres" and self.genres)
            # A category is kept under its own name too, to slice by.
            is_only_genres = column.whole is self.genres and not column.is_named("label")
            # So is a guessed title that has a name, since a later table may replace the titles.
            is_only_title = column.whole is self.title and not (self.is_guess and column.name)
            if is_reserved or is_only_genres or is_only_title:
                continue
            if column.is_fact and (not _is_log(self.key) or column.describes(self.key.sample)):
                facts.append(column.whole)
        return facts


def description_of(table: Table, key: Column, is_of_items: bool) -> Description:
    """Work out the columns of a table that describes the ids in `key`. Only items have titles."""
    if not is_of_items:
        return Description(table, key)
    texts = [column for column in _other_columns(table, key) if column.is_words and column.is_fact]
    genres = _genre_column(table, key, texts)
    texts = [column for column in texts if column.whole is not genres]

    # A column called "film" holds titles if it has words, unlike one called "film_id".
    item_names = [each for each in table.named("item") if each in texts and not each.is_named("id")]
    named = [each.whole for each in table.named("title") + item_names if each.whole is not key]
    if named:
        return Description(table, key, named[0], genres=genres)
    guess = _guessed_title(key, texts)
    return Description(table, key, guess, is_guess=guess is not None, genres=genres)


def source_name(table: Table) -> str:
    """Return what to call a table in a note: its sheet if there are several, or else its file."""
    has_several_sheets = len(table.sheets) > 1
    return table.form.sheet if has_several_sheets and table.form.sheet else table.name


def limit_note(table: Table, left_out: list[str]) -> str:
    """Return the note that names the columns of a table that are beyond `MOST_DETAILS`."""
    return (
        f"At most {MOST_DETAILS} columns of details are kept from {source_name(table)}. "
        f"Left out: {listed(left_out)}."
    )


def _other_columns(table: Table, key: Column) -> list[Sample]:
    """Return the samples of the columns other than `key`, without any whose heading is empty."""
    others = [column for column in table.samples if column.whole is not key]
    return [column for column in others if column.name or not table.has_header]


def _is_log(key: Column) -> bool:
    """Return whether a table's ids repeat too often for each row to describe one."""
    return len(key) > _MOST_ROWS_PER_ID * key.distinct


def _genre_column(table: Table, key: Column, texts: list[Sample]) -> Column | None:
    """Return the column of genres, or None. `texts` are the table's columns of words.

    Without a header, the genres follow the titles, or stand alone with one genre in each row.
    """
    if table.has_header:
        return next((each.whole for each in table.named("genres") if each.whole is not key), None)
    if len(texts) > 1:
        return None if _is_log(key) else texts[1].whole
    has_only_text = len(table.columns) == 2 and len(texts) == 1
    do_texts_repeat = has_only_text and texts[0].distinct_share < _LEAST_DISTINCT_TITLES
    if do_texts_repeat and not key.sample.is_unique:
        return texts[0].whole
    return None


def _guessed_title(key: Column, texts: list[Sample]) -> Column | None:
    """Return the first of `texts` that varies as titles do, or None.

    None is also returned if the ids in `key` are themselves titles.
    """
    has_spaced_ids = key.sample.share_like(r".*\pL \pL.*") >= _LEAST_SPACED_TITLES
    if has_spaced_ids or key.is_named("title"):
        return None
    for column in texts:
        if column.distinct_share >= _LEAST_DISTINCT_TITLES and not column.is_named("label"):
            return column.whole
    return None


def _titles(table: Table, column: Column) -> "pd.Series[str]":
    """Return each row's title, with its year in brackets if a column has that, as remakes need."""
    titles = column.by_row(column.texts.map(_unescaped))
    # Without a header, a year is looked for right after the id.
    year_columns = table.named("year") if table.has_header else table.samples[1:2]
    if not year_columns or not year_columns[0].is_numeric:
        return titles
    years = year_columns[0].whole.by_row()
    is_year = years.str.fullmatch(r"(18|19|20)\d\d")
    lacks_year = (titles != "") & ~titles.str.contains(r"\(\d{4}\)$")
    return titles.mask(is_year & lacks_year, titles + " (" + years + ")")


def _unescaped(title: str) -> str:
    """Return a title with &amp; as &, and so on. Without a semicolon, "R&para" stays as it is."""
    return html.unescape(title) if ";" in title else title


def _genres(column: Column) -> "pd.Series[str]":
    """Return each row's genres joined by "|", whatever separates them in the column."""
    texts = column.texts.mask(column.blank | column.among(_NO_GENRES), "")
    if texts.str.contains("|", regex=False).any():
        return column.by_row(texts)
    is_recbole_list = column.name.endswith(":token_seq")
    separator = " +" if is_recbole_list else r"\s*[,;]\s*"
    return column.by_row(texts.str.replace(separator, "|", regex=True))


def _merged_by_id(genres: "pd.Series[str]", ids: "pd.Index[str]") -> "pd.Series[str]":
    """Return, for each row, the genres of all the rows that have its id, each genre once."""
    if ids.is_unique:
        return genres
    by_id: dict[str, dict[str, None]] = {}  # The inner keys are a set that keeps its order.
    for item, row_genres in zip(ids.tolist(), genres.tolist(), strict=True):
        by_id.setdefault(item, {}).update(dict.fromkeys(filter(None, row_genres.split("|"))))
    merged = pd.Series({item: "|".join(found) for item, found in by_id.items()}, dtype="str")
    return merged.reindex(ids).reset_index(drop=True)
