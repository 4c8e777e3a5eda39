"""A visitor's choices, each stored as text under a name, and mirrored in the address.

This is one of a page's two kinds of state. The other is the workspace, in `workspace.py`. Choices
outlive their widgets and a switch of page.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import streamlit as st

from cfcore.errors import InputError
from cfcore.params import Param, Settings, Value
from cfcore.ui.framework import internals, old_links, session

T = TypeVar("T")
S = TypeVar("S", bound=Settings)

DECLARED: dict[str, "Choice"] = {}
# The URL parameter with which `history.js` numbers each step through the browser's history.
_STEP_PARAMETER = "history_step"


@dataclass(frozen=True)
class Choice:
    """One thing that a visitor can choose. `choices.py` declares them all.

    Attributes:
        name: Its name in links.
        label: The label of its control.
        help: The tooltip of its control.
        default: Its text until the visitor chooses another.
        options: The texts that it takes, with their captions, where those are always the same.
        of_one_data_set: Whether it goes back to its default when the visitor turns to other data.
        resets_silently: Whether a text that is not on offer gives the default without a warning.
            That suits a choice whose options depend on other choices.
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
        """The chosen text, or else the default. It may come from a link, and is not checked."""
        return session.current().choices.get(self.name, self.default)

    def set(self, text: str | None) -> None:
        """Choose this text, or with None go back to the default."""
        records = session.current()
        records.unusable_choices.pop(self.name, None)
        if text is None:
            records.choices.pop(self.name, None)
        else:
            records.choices[self.name] = text

    def parsed(self, parse: Callable[[str], T], default: Callable[[], T] | None = None) -> T:
        """Return what `parse` makes of the chosen text, or the default if none was chosen.

        A stale link or other data can make `parse` raise an `InputError`. That gives the default
        too, and reports the choice as unusable. The run then ends by resetting it, with a warning.
        `default` computes the default value where the declared text would not do.
        """
        records = session.current()
        if self.name in records.choices:
            try:
                return parse(self.text)
            except InputError as error:
                message = f"{self.label} went back to its default. {error}"
                records.unusable_choices[self.name] = message
        return default() if default else parse(self.default)

    def among(self, options: Collection[str] = (), default: str | None = None) -> str:
        """Return the chosen text if it is one of `options`, which by default are the declared ones.

        Otherwise return `default`, or else the declared default, or else the first option. Unless
        the choice `resets_silently`, a text that is not on offer also gives a warning.
        """
        offered = options or self.options
        fallback = default or self.default or next(iter(offered))

        def check(text: str) -> str:
            if text in offered:
                return text
            if self.resets_silently:
                return fallback
            raise InputError(f"'{text}' is not on offer here.")

        return self.parsed(check, lambda: fallback)


def declare_settings(*settings_classes: type[Settings]) -> None:
    """Register each parameter of these classes as a `Choice`, a setting that the URL holds."""
    for settings_class in settings_classes:
        for param in settings_class.params().values():
            Choice(
                name=param.name,
                label=param.label,
                help=param.help,
                default=param.write(param.default),
                options=param.choices,
                of_one_data_set=param.of_one_data_set,
            )


def choice_of(param: Param) -> Choice:
    """Return the dashboard setting that `declare_settings` registered for a parameter."""
    return DECLARED[param.name]


def settings(settings_class: type[S], implicit: bool, **defaults: Value) -> S:
    """Build a `settings_class` from the values that the visitor has chosen for its parameters.

    A parameter that has no effect, given those before it, keeps its default. `implicit` says
    whether the data has no stars, and `defaults` replace the declared defaults.
    """
    values: dict[str, Value] = {}
    for name, param in settings_class.params().items():
        has_effect = param.when(settings_class(**values))
        if has_effect:
            parse = partial(param.read_for, implicit)
            get_default = partial(defaults.get, name, param.default_for(implicit))
            values[name] = choice_of(param).parsed(parse, get_default)
    return settings_class(**values)


def set_settings(chosen: Settings) -> None:
    """Store each parameter's value in `chosen` as the dashboard setting of the same name."""
    for name, param in chosen.params().items():
        value = getattr(chosen, name)
        choice_of(param).set(None if value == param.default else param.write(value))


def leave_data_set() -> None:
    """Reset the choices that only make sense for the data set on show, such as the user."""
    for choice in DECLARED.values():
        if choice.of_one_data_set:
            choice.set(None)


def link() -> dict[str, str]:
    """Return this view's URL query as {setting name: value}, for the valid chosen settings."""
    records = session.current()
    return {
        name: text
        for name, text in records.choices.items()
        if name in DECLARED and name not in records.unusable_choices
    }


def drop_unusable() -> list[str]:
    """Reset the settings that proved invalid while drawing the page, and return a message each."""
    records = session.current()
    messages = list(records.unusable_choices.values())
    records.choices = link()
    records.unusable_choices = {}
    return messages


def read_url() -> None:
    """Take the dashboard's settings from the URL, if the visitor came by a new tab, link or Back.

    At any other time the URL only mirrors the settings, and may lag behind the last click.
    """
    records = session.current()
    if _STEP_PARAMETER in st.query_params:
        # Sending the number back tells the browser that the answers from here on are up to date.
        st.query_params.from_dict(st.query_params.to_dict())
    if records.has_read_url and not internals.is_history_navigation():
        return
    records.choices = old_links.upgraded(st.query_params.to_dict())
    records.unusable_choices = {}
    records.has_read_url = True


def write_url() -> None:
    """Make the browser's URL show the dashboard's current settings.

    They are sent even if `st.query_params` has them already. That is only what Streamlit last tried
    to write, which `history.js` may have kept out of the URL.
    """
    st.query_params.from_dict(link())
