"""A command never damages a file: not its input, and not an earlier output."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cfcore import api
from cfcore.cli import cfcore
from cfcore.errors import InputError
from tests.conftest import unavailable
from tests.helpers import command, command_json
from tests.made_up import star_ratings

PLUGIN = """from cfcore import api
@api.register("flat")
class Flat:
    def fit(self, ratings): pass
    def scores(self, history): return history.toarray() * 0
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    star_ratings().to_csv("r.csv", index=False)
    return tmp_path


def run(line):
    return command(*line.split())


def contents(folder="."):
    return {
        path: path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }


@pytest.mark.parametrize(
    "line",
    [
        "split w/train.csv --out w",
        "split w --out w",
        "evaluate r.csv --model toppop --per-user r.csv",
        "evaluate r.csv --model toppop --save ./w/../r.csv",
        "evaluate r.csv --model toppop --latex link.csv",
        "evaluate w/train.csv --test w/test.csv --model toppop --report w/test.csv",
        "evaluate r.csv --items titles.csv --model toppop --markdown titles.csv",
        "evaluate r.csv --lists live=lists.csv --model toppop --svg lists.csv",
        "evaluate r.csv --plugin flat.py --model toppop --report flat.py",
        "inspect r.csv --left-out r.csv",
        "export model/history.parquet --model puresvd --out model",
    ],
)
def test_an_output_that_is_an_input_is_refused(line, monkeypatch):
    monkeypatch.setattr("cfcore.models.plugins.MODELS", {})
    run("split r.csv --out w")
    run("export r.csv --model ease --out model")
    Path("link.csv").symlink_to("r.csv")
    Path("titles.csv").write_text("item,title\n1,One\n2,Two\n")
    Path("lists.csv").write_text("user,item,rank\n1,1,1\n")
    Path("flat.py").write_text(PLUGIN)
    before = contents()
    done = run(line)
    assert (done.exit_code, "is also an input" in done.stderr) == (2, True)
    assert contents() == before


def test_python_refuses_to_replace_an_input_too():
    api.export(api.load("r.csv"), "ease", "model")
    with pytest.raises(InputError, match="is also an input"):
        api.export(api.load("model/history.parquet"), "puresvd", "model")
    with pytest.raises(InputError, match="is also an input"):
        api.evaluate(api.load("r.csv"), "toppop").experiment().save("r.csv")


def test_one_file_cannot_be_two_outputs():
    done = run("evaluate r.csv --model toppop --latex out.txt --markdown out.txt")
    assert (done.exit_code, Path("out.txt").exists()) == (2, False)


@pytest.mark.parametrize(
    "fault", ["-n 50", "--by nothing", "--metric rmse --sampling drawn --latex r.csv/no.tex"]
)
def test_a_failed_run_leaves_the_earlier_output(fault):
    Path("old.html").write_text("last week's report")
    before = contents()
    assert run(f"evaluate r.csv --model baseline --report old.html {fault}").exit_code == 2
    assert contents() == before


def test_an_output_keeps_its_permissions_and_its_link():
    Path("real.md").write_text("old")
    Path("real.md").chmod(0o600)
    Path("link.md").symlink_to("real.md")
    run("evaluate r.csv --model toppop --markdown link.md")
    assert (Path("link.md").is_symlink(), Path("real.md").stat().st_mode & 0o777) == (True, 0o600)
    assert "TopPop" in Path("real.md").read_text()


def test_a_file_that_the_reader_passes_over_is_no_input():
    for _ in range(2):
        assert run("split . --out split").exit_code == 0


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_an_output_may_be_standard_output(name):
    assert "| TopPop |" in run(f"evaluate r.csv --model toppop --markdown {name}").stdout
    assert list(contents()) == [Path("r.csv")]


def in_a_process(setup, line):
    """Start the command in a fresh interpreter, after the code in `setup`."""
    code = (
        f"import sys\nfrom cfcore import api, cli\n{setup}\n"
        f"sys.argv[1:] = {line.split()!r}\ncli.main()"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    return subprocess.Popen(
        [sys.executable, "-c", code], env=environment, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "line", ["split r.csv --split holdout:fraction=0.9", "export r.csv --model ease"]
)
def test_a_full_disk_leaves_the_earlier_files(line):
    run("split r.csv --out out")
    run("export r.csv --model item_knn --out out")
    run(f"{line} --out rehearsal")  # So that no kernel is left to compile and save.
    before = contents("out")
    # The first file of the split fits under this limit, and the second does not.
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))"
    process = in_a_process(limit, f"{line} --out out")
    message = process.communicate()[1]
    assert (process.returncode, "File too large" in message) == (2, True)
    assert contents("out") == before


@pytest.mark.slow
def test_sigterm_leaves_the_earlier_files():
    run("split r.csv --out out")
    before = contents("out")
    # The process stands still when it opens its second file in the folder.
    pause = """import time
opened = []
def hook(event, arguments):
    if event == "open" and "out/" in str(arguments[0]):
        opened.append(arguments[0])
        if len(opened) == 2:
            open("paused", "w").close()
            time.sleep(60)
sys.addaudithook(hook)"""
    process = in_a_process(pause, "split r.csv --split holdout:seed=1 --out out")
    while not Path("paused").exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGTERM)
    process.communicate()
    assert process.returncode != 0
    assert contents("out") == before


def test_a_full_device_gets_a_message():
    if not Path("/dev/full").exists():
        unavailable("This system has no /dev/full.")
    done = run("evaluate r.csv --model toppop --latex /dev/full")
    assert (done.exit_code, "Cannot write /dev/full" in done.stderr) == (2, True)


def test_an_export_keeps_no_file_of_the_earlier_model():
    Path("model").mkdir()
    Path("model/notes.txt").write_text("mine")
    for model in "item_knn", "mf:epochs=5", "ease":
        written = run(f"export r.csv --model {model} --out model").stdout.split()
        assert set(map(str, contents("model"))) == {*written, "model/notes.txt"}


@pytest.mark.parametrize(
    "line", ["recommend r.csv --model toppop --all", "neighbors r.csv --model ease --all items"]
)
def test_csv_has_one_line_end_on_a_windows_stream(line, monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, "utf-8", newline="\r\n"))
    cfcore(line.split(), standalone_mode=False)
    assert written.getvalue().count(b"\r\n") > 100
    assert b"\r\r" not in written.getvalue()


def test_a_dataframes_experiment_keeps_its_reading_options():
    frame = star_ratings().rename(columns={"user": "a", "item": "b", "rating": "c"})
    loaded = api.load(frame, user="b", item="a", rating="c", drop="c=1")
    evaluation = api.evaluate(loaded, "toppop")
    Path("out").mkdir()
    evaluation.experiment().save("out/e.json")
    frame.to_csv("out/ratings.csv", index=False)
    rerun = command_json("run", "out/e.json")
    assert (rerun["data_matches"], rerun["models"]) == (True, evaluation.as_json()["models"])


def test_a_file_with_a_data_sets_name_stays_a_file_in_an_experiment():
    Path("r.csv").rename("toy")
    Path("out").mkdir()
    for saved in "e.json", "out/e.json":
        run(f"evaluate ./toy --model toppop --save {saved}")
        assert command_json("run", saved)["data_matches"]
