"""Links that people have kept from earlier releases, translated into today's choices."""

from cfcore.params import split_specs


def upgraded(choices: dict[str, str]) -> dict[str, str]:
    """Return a link's {name: text}, with any outdated choices replaced by those that mean the same.

    `contenders` was a separate line-up for Tune's head against tail.

    `with_own=no` kept the sidebar's model out of the line-up. Unless the link names that model, the
    last of the line-up takes the sidebar, so that the same models are compared.
    """
    choices = dict(choices)
    contenders = choices.pop("contenders", "")
    if contenders and choices.get("by") == "frontier":
        choices["models"] = contenders
    lineup = split_specs(choices.get("models", ""))
    if choices.pop("with_own", None) == "no" and lineup:
        choices.setdefault("model", lineup[-1])
    return choices
