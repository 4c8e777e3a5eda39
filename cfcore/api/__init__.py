"""CF Lab from Python: load ratings, and then inspect, compare, tune and export models.

Users and items are given by id, and models and splits by SPEC, as in the command. There is no
fitting step: a model is fitted on first use and then cached. Input that cannot be used raises
`cfcore.errors.InputError`, whose message names the remedy.

Example:
    >>> from cfcore import api
    >>> ratings = api.load("movielens-small")
    >>> api.evaluate(ratings, ["toppop", "puresvd:factors=20"]).winner()
    'puresvd:factors=20'
"""

from cfcore.api.exporting import all_neighbors, export, recommend_all, split
from cfcore.api.inspecting import members, neighbors, predict, recommend
from cfcore.api.loading import load, load_profile
from cfcore.api.models import load_plugin, model, register
from cfcore.api.studying import evaluate, run, tune

__all__ = [
    "all_neighbors",
    "evaluate",
    "export",
    "load",
    "load_plugin",
    "load_profile",
    "members",
    "model",
    "neighbors",
    "predict",
    "recommend",
    "recommend_all",
    "register",
    "run",
    "split",
    "tune",
]
