"""What a page showed before the sidebar's model last changed, so that it can show the change."""

from typing import TypeVar, cast

from cfcore.models.registry import ModelSpec
from cfcore.runtime.cache import key_of
from cfcore.ui.framework.tabs import workspace
from cfcore.ui.framework.workspace import Shown, ShownTwice

T = TypeVar("T")


def before(name: str, subject: object, model: ModelSpec, value: T) -> Shown[T] | None:
    """Remember what a page shows for a model, and return what it showed for the previous one.

    Args:
        name: What tells this value from those of other pages, such as "prediction".
        subject: All else that the value depends on, such as the data, the user and the item. When
            that changes, the earlier value is forgotten, since the two could not be compared.
        model: The model with its present settings.
        value: What the page shows for it. The tab keeps this, so it must not be a fitted model.
    """
    history = workspace().shown
    subject_key = key_of(subject)
    last = history.get(name)
    if last is None or last.subject_key != subject_key:
        earlier = None
    elif last.now.model.settings == model.settings:
        earlier = last.before
    else:
        earlier = last.now
    history[name] = ShownTwice(subject_key, earlier, Shown(model, value))
    return cast(Shown[T] | None, earlier)
