import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cfcore.data.filters import Filters
from cfcore.data.splits import SPLITS
from cfcore.data.synthetic import Synthetic
from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import MODELS, paper_lineup

CLASSES = [
    *(method.settings for method in (*MODELS.values(), *SPLITS.values())),
    Filters,
    Synthetic,
    Rules,
    Goal,
]


@pytest.mark.parametrize("settings", dict.fromkeys(CLASSES))
def test_every_offered_value_survives_writing_and_reading(settings):
    for declared in settings.params().values():
        assert declared.label and declared.help
        for value in (declared.default, *declared.options(False), *declared.options(True)):
            assert declared.read(declared.write(value)) == value


@given(st.sampled_from(list(MODELS)), st.data())
def test_every_spelling_of_a_spec_means_the_same(name, data):
    spec = MODELS.parse(name)
    offers = {key: declared.options(False) for key, declared in spec.settings.params().items()}
    try:
        spec = spec.with_values(
            {key: data.draw(st.sampled_from(values)) for key, values in offers.items() if values}
        )
    except InputError:
        assume(False)
    for text in (spec.text, spec.full_text, spec.shortened().text):
        settings = MODELS.parse(text).settings
        assert settings.active_params() == spec.settings.active_params()
        assert all(
            getattr(settings, each.name) == getattr(spec.settings, each.name)
            for each in settings.active_params()
        )
    assert MODELS.parse(spec.full_text).settings == spec.settings


@given(st.floats(1e-6, 1e15))
def test_numbers_are_written_without_loss(number):
    text = MODELS.parse("ease").with_values({"regularization": number}).text
    assert MODELS.parse(text).settings.regularization == number


def test_case_and_spaces_are_forgiven():
    assert (
        MODELS.parse(" Item_KNN : K = 1e1, Similarity=COSINE,").text
        == "item_knn:k=10,similarity=cosine"
    )


def test_shortening_drops_defaults_of_the_preset_and_idle_settings():
    assert MODELS.parse("corngbr:k=20,like=4,center=mean").shortened().text == "corngbr:center=mean"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("svd", "no model 'svd'.*puresvd"),
        ("item_knn:kk=3", "no setting 'kk'.*similarity"),
        ("toppop:k=3", "takes none"),
        ("item_knn:k", "key=value"),
        ("item_knn:k=1,k=2", "each setting once"),
        ("item_knn:k=0", "whole number from 1.*'all'"),
        ("item_knn:k=2.5", "whole number"),
        ("item_knn:k=", "whole number"),
        ("item_knn:shrinkage=nan", "a number from 0"),
        ("item_knn:like=inf", "a number"),
        ("item_knn:similarity=dice", "Choose one of.*cosine"),
        ("ease:binary=yes", "true, false"),
    ],
)
def test_a_bad_spec_is_refused_with_the_remedy(text, message):
    with pytest.raises(InputError, match=message):
        MODELS.parse(text)


def test_implicit_data_refuses_what_needs_ratings():
    with pytest.raises(InputError, match=r"implicit.*cosine"):
        MODELS.parse("item_knn:similarity=pearson", implicit=True)
    names = [spec.text for spec in paper_lineup(implicit=True)]
    assert names == ["toppop", "nncosngbr_raw", "puresvd:factors=50", "puresvd:factors=150"]


def test_settings_made_in_python_are_checked_too():
    assert Rules(negatives="50").negatives == 50
    with pytest.raises(InputError, match="head_share"):
        Rules(head_share=33)
