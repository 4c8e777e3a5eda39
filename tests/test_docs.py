"""The samples in the README and under docs/ run, and the reference names all that exists."""

import importlib
import re
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest

from cfcore import api
from cfcore.cli import cfcore
from cfcore.data.splits import SPLITS
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.models.registry import MODELS
from cfcore.ui.framework import navigation
from tests.helpers import command

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BUNDLED = ("toy", "movielens-small", "synthetic")
FILE_OPTIONS = {"--items", "--test", "--profile"}


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def runnable_commands(page):
    """The `cfcore` lines that need no file and no download, up to any pipe or redirection."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        words = (
            shlex.split(re.split(r" [|>]", line)[0], comments=True)[1:]
            if line.startswith("cfcore ")
            else []
        )
        is_bundled = len(words) > 1 and words[1].partition(":")[0] in BUNDLED
        if is_bundled and words[0] != "serve" and not FILE_OPTIONS & set(words):
            yield words


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_samples_run(page):
    """A page's blocks run in order, and later ones may use the names of earlier ones."""
    names = {"__name__": "__main__"}
    with patch.dict(MODELS), patch.dict(METRICS), patch.dict(SPLITS):
        for block in blocks(page, "python"):
            exec(compile(block, page.name, "exec"), names)


def test_the_recipes_have_the_effects_that_they_promise():
    with patch.dict(MODELS), patch.dict(METRICS), patch.dict(SPLITS):
        names = {"__name__": "__main__"}
        exec("".join(blocks(ROOT / "docs" / "architecture.md", "python")), names)
        ratings, evaluation = api.load("movielens-small"), names["evaluation"]

        plain, penalized = (
            api.recommend(ratings, f"loved:popularity_penalty={power}", profile={}, n=1).iloc[0]
            for power in (0, 0.1)
        )
        raters = (ratings.data.to_frame()["item"] == plain["id"]).sum()
        assert penalized["score"] == pytest.approx(plain["score"] / (raters + 20) ** 0.1)
        terms = api.predict(ratings, "loved:popularity_penalty=0.1", user=1, item=plain["id"]).terms
        assert terms["label"].tolist() == ["Fans", "Popularity penalty"]

        figure = evaluation.metric_table("f1")["value_all"][0]
        assert evaluation.list_table()["f1"][0] == figure > 0
        assert evaluation.as_json()["models"][0]["lists"]["f1"][9] == pytest.approx(figure)
        assert evaluation.per_user().groupby("model")["list_f1"].mean()[
            "loved:above=1"
        ] == pytest.approx(figure)
        assert "<th>F1</th>" in evaluation.report()

        assert len(api.split(ratings, "tenth")[1]) == 10_001


@pytest.mark.parametrize(
    "words", [words for page in PAGES for words in runnable_commands(page)], ids=" ".join
)
def test_command_samples_run(words):
    done = command(*words)
    assert done.exit_code == 0, done.stderr
    assert done.stdout


def reference(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_samples_are_found():
    assert blocks(ROOT / "docs" / "python.md", "python")
    assert list(runnable_commands(ROOT / "docs" / "command.md"))


def test_every_model_split_and_parameter_is_documented():
    words = set(re.findall(r"`(\w+)`", reference("methods.md")))
    for method in (*MODELS.values(), *SPLITS.values()):
        declared = method.settings.params().values()
        assert {
            method.name,
            *(word for each in declared for word in (each.name, *each.choices)),
        } - words == set()


def test_the_documented_defaults_are_the_real_ones():
    rows = re.findall(
        r"^\|([^|]*)\| `(\w+)` \| `([^`]+)` \|",
        reference("methods.md").partition("## Parameters")[2],
        re.M,
    )
    documented, models = {}, []
    for names, key, default in rows:
        models = re.findall(r"`(\w+)`", names) or models
        documented |= {(model, key): default for model in models}
    real = {
        (name, key): declared.write(declared.default)
        for name, method in MODELS.items()
        for key, declared in method.settings.params().items()
        if not method.preset and key not in ("seed", "popularity_penalty")
    }
    assert documented == real


def test_every_metric_is_documented():
    assert set(METRICS) - set(re.findall(r"`(\w+)`", reference("command.md"))) == set()


def test_every_command_and_option_is_documented():
    words = set(re.findall(r"[\w-]+", reference("command.md") + reference("files.md")))
    for name, subcommand in cfcore.commands.items():
        assert {
            name,
            *(flag for each in subcommand.params for flag in each.opts if flag[0] == "-"),
        } - words == set()


def test_every_public_function_is_documented():
    assert [name for name in api.__all__ if f"`{name}" not in reference("python.md")] == []


def test_the_files_that_the_architecture_names_exist():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`((?:\w+/)+(?:\w+\.(?:py|js))?)`", text)
    assert "ui/framework/navigation.py" in paths
    bases = ROOT, ROOT / "cfcore"
    assert [path for path in paths if not any((base / path).exists() for base in bases)] == []


def test_the_registries_are_where_the_architecture_says():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    table = text.partition("## Where things live")[2].partition("\n## ")[0]
    named = re.findall(r"`(\w+)` in `([\w/]+)\.py`", table)
    assert len(named) == 5
    for name, path in named:
        assert hasattr(importlib.import_module(f"cfcore.{path.replace('/', '.')}"), name)


def test_each_page_has_a_folder_a_script_and_a_place_in_the_menu():
    folders = {path.parent.name for path in (ROOT / "cfcore" / "ui").glob("*/page.py")}
    scripts = {path.stem for path in (ROOT / "pages").glob("*.py")}
    assert folders == scripts == set(navigation.PAGES)
