"""What a visitor has chosen, as text by name. It outlives widgets and page switches, and the URL mirrors it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar, cast

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from cfcore.errors import InputError
from cfcore.params import Param, Settings, Value
from cfcore.ui.framework.workspace import Kept, kept

T = TypeVar("T")
S = TypeVar("S", bound=Settings)


def own(kind: type[T]) -> T:
    """This browser tab's one instance of a class. No other tab can reach it. A `Kept` one outlasts a reload."""
    if issubclass(kind, Kept):
        return cast(T, kept(kind))
    key = f"{kind.__module__}.{kind.__name__}"
    if key not in st.session_state:
        st.session_state[key] = kind()
    return cast(T, st.session_state[key])


@dataclass
class _Chosen:
    now: dict[str, str] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)  # What this run could not use, and why.
    is_new: bool = True


DECLARED: dict[str, "Choice"] = {}


@dataclass(frozen=True)
class Choice:
    """One thing that a visitor can choose. `name` is its name in links, and `choices.py` declares them all.

    options          the texts that it takes, with their captions, where those are always the same
    of_one_data_set  whether it goes back to its default when the visitor turns to other data
    resets_silently           whether its options follow other choices, so that a text no longer on offer is no fault
    """

    name: str
    label: str = ""
    help: str = ""
    default: str = ""
    options: Mapping[str, str] = field(default_factory=dict, compare=False)
    of_one_data_set: bool = False
    resets_silently: bool = False

    def __post_init__(self) -> None:
        DECLARED[self.name] = self

    @property
    def text(self) -> str:
        """As it stands, unchecked."""
        return own(_Chosen).now.get(self.name, self.default)

    def set(self, text: str | None) -> None:
        """None goes back to the default."""
        own(_Chosen).unusable.pop(self.name, None)
        if text is None:
            own(_Chosen).now.pop(self.name, None)
        else:
            own(_Chosen).now[self.name] = text

    def parsed(self, parse: Callable[[str], T], default: Callable[[], T] | None = None) -> T:
        """The value, or the default where a stale link or other data has made the text unusable."""
        if self.name in own(_Chosen).now:
            try:
                return parse(self.text)
            except InputError as error:
                own(_Chosen).unusable[self.name] = f"{self.label} went back to its default. {error}"
        return default() if default else parse(self.default)

    def among(self, options: Collection[str] = (), default: str | None = None) -> str:
        """One of `options`, or of the declared ones."""
        offered = options or self.options
        fallback = default or self.default or next(iter(offered))

        def check(text: str) -> str:
            if text not in offered and not self.resets_silently:
                raise InputError(f"'{text}' is not on offer here.")
            return text if text in offered else fallback

        return self.parsed(check, lambda: fallback)


def declare_settings(*kinds: type[Settings]) -> None:
    """Make each parameter of these classes a choice of the same name."""
    for each in (declared for kind in kinds for declared in kind.params().values()):
        Choice(
            each.name,
            each.label,
            each.help,
            each.write(each.default),
            each.choices,
            each.of_one_data_set,
        )


def choice_of(declared: Param) -> Choice:
    return DECLARED[declared.name]


def settings(kind: type[S], implicit: bool, **defaults: Value) -> S:
    values: dict[str, Value] = {}
    for name, declared in kind.params().items():
        if declared.when(kind(**values)):
            default = partial(defaults.get, name, declared.default_for(implicit))
            values[name] = choice_of(declared).parsed(partial(declared.read_for, implicit), default)
    return kind(**values)


def set_settings(chosen: Settings) -> None:
    for name, declared in chosen.params().items():
        given = getattr(chosen, name)
        choice_of(declared).set(None if given == declared.default else declared.write(given))


def leave_data_set() -> None:
    for choice in DECLARED.values():
        if choice.of_one_data_set:
            choice.set(None)


def link() -> dict[str, str]:
    """The choices, as a link holds them."""
    chosen = own(_Chosen)
    return {
        name: text
        for name, text in chosen.now.items()
        if name in DECLARED and name not in chosen.unusable
    }


def drop_unusable() -> list[str]:
    """Forget the choices that this run could not use, and say why."""
    messages = list(own(_Chosen).unusable.values())
    own(_Chosen).now, own(_Chosen).unusable = link(), {}
    return messages


def read_url() -> None:
    """Take the choices from the address, where the visitor came by it: in a new tab, by a link, or with Back.

    At any other time the address only mirrors the choices, and may lag behind a control that just changed.
    """
    chosen, run = own(_Chosen), get_script_run_ctx()
    if chosen.is_new or (run and run.is_history_navigation):
        chosen.now, chosen.unusable, chosen.is_new = st.query_params.to_dict(), {}, False


def write_url() -> None:
    if st.query_params.to_dict() != link():
        st.query_params.from_dict(link())
