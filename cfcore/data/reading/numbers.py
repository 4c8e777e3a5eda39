"""Numbers as people write them: 4.5, "4,5", "4/5", "4 stars", "4 - Good", ★★★★½."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.runtime.arrays import Bools, Floats

_PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_MAYBE = r"(?i)[-+−,.]?[0-9０-９½★⭐][^(]*|true|false"
_COMMA_GROUPS = r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?"
_DECIMAL_COMMA = r"[+-]?([0-9]*|[0-9]{1,3}(\.[0-9]{3})+),[0-9]+"
_UNIT = r"\s*(stars?|points?|pts|점|개|회|%)$"
_OUT_OF = r"\s*(?:/|out of|of)\s*(?:4|5|7|10|20|100)(?:[.,]0)?$"
_LABELLED = r"^(10|[0-9]) *([-–:=.)] +|[(])[^0-9]+$"
_NO_VALUE = r"[-?–—.]|--|na|#?n/a|<na>|nan|null|none|\\n"
_NOT_SEEN = (
    r"(i )?(not|never|(have|did) ?n[o'’]?t) (yet )?(seen?|watch(ed)?|read|rated?|heard?|tr(y|ied)|play(ed)?)( it)?"
    r"|unseen|unrated|no rating|안 ?(봄|봤음|봤어요)|본 ?적 ?없(음|다|어요)|모름"
)


def is_blank(texts: "pd.Series[str]") -> Bools:
    """Which values say that there is none. This is not for ids: NA and null are good ids."""
    return np.asarray(pc.match_substring_regex(pa.array(texts), f"^(?:{_NO_VALUE}|{_NOT_SEEN})?$", ignore_case=True))


def parse_numbers(texts: "pd.Series[str]") -> Floats:
    """The distinct values of one column as finite numbers, else NaN."""
    numbers = _plain(texts)
    others = np.isnan(numbers)
    if others.any() and (others := others & texts.str.fullmatch(f"{_MAYBE}|{_LABELLED}").to_numpy()).any():
        largest = np.abs(numbers[~others]).max(initial=0)
        numbers[others] = _dressed(texts[others], largest)
    return np.where(np.abs(numbers) < 1e100, numbers + 0.0, np.nan)  # The sum turns -0.0 into 0.0.


def _plain(texts: "pd.Series[str]") -> Floats:
    cells = pa.array(texts)
    return np.array(pc.if_else(pc.match_substring_regex(cells, f"^{_PLAIN}$"), cells, None).cast(pa.float64()))


def _dressed(texts: "pd.Series[str]", largest_plain: float) -> Floats:
    stars = texts.str.fullmatch("[★⭐\ufe0f]+½?☆*|½").to_numpy()
    star_counts = texts[stars].str.count("[★⭐]") + texts[stars].str.count("½") / 2
    texts = texts.str.replace("½", ".5").str.normalize("NFKC").str.lower().str.replace("−", "-")
    texts = texts.str.replace(_UNIT, "", regex=True).str.replace(_LABELLED, r"\1", regex=True)
    # 4/5 beside 8/10 is two scales in one column, so neither is read.
    fractions = texts[texts.str.contains(_OUT_OF)]
    if fractions.str.replace(r"^.*[/f]\s*|[.,]0$", "", regex=True).nunique() == 1:
        texts = texts.str.replace(_OUT_OF, "", regex=True)
    grouped, decimal = texts.str.fullmatch(_COMMA_GROUPS), texts.str.fullmatch(_DECIMAL_COMMA)
    # 1,234 is a decimal beside 4,5 or on a scale of stars, and a thousand beside larger numbers.
    if not (decimal & ~grouped).any() and largest_plain > 10:
        decimal &= ~grouped
    texts = texts.mask(grouped & ~decimal, texts.str.replace(",", ""))
    texts = texts.mask(decimal, texts.str.replace(".", "").str.replace(",", "."))
    numbers = _plain(texts.replace({"true": "1", "false": "0"}))
    numbers[stars] = star_counts
    return numbers
