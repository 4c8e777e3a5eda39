"""A model's name has settings only where they tell it from another."""

import pytest

from cfcore.models.registry import MODELS
from cfcore.reporting.names import model_names


@pytest.mark.parametrize(
    ("specs", "names"),
    [
        ("item_knn:shrinkage=5 ease:regularization=6838.409959557353", ["Item-based kNN", "EASE"]),
        (
            "ease:regularization=6838.409959557353 ease:regularization=10",
            ["EASE (regularization = 6838)", "EASE (regularization = 10)"],
        ),
        (
            "item_knn:k=5,similarity=cosine item_knn:k=5",
            ["Item-based kNN (Cosine)", "Item-based kNN (Pearson)"],
        ),
        (
            "user_knn:rank_by=score user_knn",
            [
                "User-based kNN (rank by: predicted rating)",
                "User-based kNN (rank by: sum of votes)",
            ],
        ),
    ],
)
def test_settings_appear_rounded_and_only_where_they_differ(specs, names):
    assert model_names([MODELS.parse(text) for text in specs.split()]) == names


@pytest.mark.parametrize(
    "specs", ["ease:regularization=100.001 ease:regularization=100.002", "item_knn item_knn:k=40"]
)
def test_two_entries_never_share_a_name(specs):
    assert len(set(model_names([MODELS.parse(text) for text in specs.split()]))) == 2
