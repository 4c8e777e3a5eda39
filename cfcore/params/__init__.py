"""Parameters, and the SPEC texts that give them values.

A parameter is declared once, with `param`. Validation, SPEC text, widgets, links and tuning ranges
all derive from that declaration. A SPEC is a text such as `item_knn:similarity=cosine,k=40`.
"""

from cfcore.params.declarations import Param, Settings, Value, param, seed_param
from cfcore.params.specs import Method, Registry, Spec, split_specs

__all__ = [
    "Method",
    "Param",
    "Registry",
    "Settings",
    "Spec",
    "Value",
    "param",
    "seed_param",
    "split_specs",
]
