import io
import json
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.errors import InputError
from tests.evaluation.test_one_order import AFTER, BEFORE, CUT, LOG
from tests.helpers import command, command_json, dataset_of, planted_table


@pytest.fixture(autouse=True)
def loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = dataset_of(planted_table()[0]).to_frame()
    frame = frame.assign(
        country=np.where(frame["user"].astype(int) % 4 == 0, "NL", "DE"), item="0" + frame["item"]
    )
    frame.to_csv("ratings.csv", index=False)
    return api.load("ratings.csv")


def csv_of(*words):
    return pd.read_csv(
        io.StringIO(command(*words).stdout), dtype={"id": str, "item": str, "neighbor": str}
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        "item_knn",
        "nncosngbr_raw",
        "ease:emphasis=2,popularity_penalty=0.3",
        "rp3beta",
        "puresvd",
        "ials",
        "svdpp",
    ],
)
def test_the_exported_files_give_the_models_scores(loaded, model):
    command("export", "ratings.csv", "--model", model, "--out", "model")
    items = pd.read_parquet("model/items.parquet").set_index("item")
    about = json.loads(Path("model/settings.json").read_text())
    if "input" in about["score"]:
        terms = (
            pd.read_parquet("model/history.parquet")
            .query("user == '7'")
            .merge(pd.read_parquet("model/item_weights.parquet"))
        )
        scores = (
            (terms["input"] * terms["weight"])
            .groupby(terms["target"])
            .sum()
            .reindex(items.index, fill_value=0)
        )
    else:
        user = pd.read_parquet("model/user_vectors.parquet").set_index("user").loc["7"]
        scores = pd.read_parquet("model/item_vectors.parquet").set_index("item") @ user
    scores = scores.where(scores <= 0, scores / items["divisor"])
    expected = api.recommend(loaded, model, user=7, n=100)
    np.testing.assert_allclose(scores[expected["id"]], expected["score"], atol=1e-5)
    assert None not in [
        about["settings"].get(name, 0) for name in ("factors", "shrinkage", "regularization")
    ]


def test_a_model_without_weights_says_so(loaded):
    with pytest.raises(InputError, match="no item weights or vectors"):
        api.export(loaded, "user_knn", "model")


def test_the_split_holds_every_event_once_on_its_side():
    LOG.to_csv("log.csv", index=False)
    command("split", "log.csv", "--split", CUT, "--out", "split")
    for name, expected in ("train", BEFORE), ("test", AFTER):
        found = pd.read_csv(f"split/{name}.csv", parse_dates=["time"])
        events = expected.drop_duplicates(["user", "item", "date"], keep="last").sort_values(
            ["user", "item", "date"]
        )
        assert list(found) == ["user", "item", "rating", "time"]
        assert found.to_numpy().tolist() == events.to_numpy().tolist()


@pytest.mark.parametrize(
    ("model", "kind"), [("item_knn", "item"), ("puresvd", "user"), ("ease", "item")]
)
def test_all_neighbors_are_each_ones_neighbors(loaded, model, kind):
    found = csv_of("neighbors", "ratings.csv", "--model", model, "--all", f"{kind}s", "-n", 3)
    assert list(found) == ["id", "rank", "neighbor", "label", "similarity"]
    assert found["id"].unique().tolist() == loaded.data.axis(kind).ids.tolist()
    last = found.tail(3)
    expected = api.neighbors(loaded, model, n=3, **{kind: last["id"].iloc[0]})
    assert (last["neighbor"].tolist(), last["rank"].tolist()) == (
        expected["id"].tolist(),
        [1, 2, 3],
    )
    np.testing.assert_allclose(last["similarity"], expected["similarity"])


@pytest.mark.parametrize(
    "form", ["{}\n{}\n", "\ufeffitem,reason\r\n{},out of stock\r\n\r\n {} \r\n"]
)
def test_excluded_items_are_in_nobodys_list(tmp_path, form):
    words = "recommend", "ratings.csv", "--model", "toppop", "--all"
    first, second = csv_of(*words)["item"].value_counts().index[:2]
    (tmp_path / "out.csv").write_text(form.format(first, second))
    lists = csv_of(*words, "--exclude", "out.csv")
    assert not lists["item"].isin([first, second]).any()
    assert (lists["user"].value_counts() == 10).all()


def test_slices_by_a_kept_column_lead_to_its_users_and_their_lists(loaded):
    evaluation = api.evaluate(loaded, ["toppop", "puresvd:factors=3"])
    users = evaluation.per_user().query("model == 'toppop'")
    dutch = users[users["user"].astype(int) % 4 == 0]
    row = evaluation.slices("Country", "ndcg").query("slice == 'NL' and model == 'toppop'").iloc[0]
    expected = (
        len(dutch),
        dutch["cases"].sum(),
        dutch["list_ndcg"].mean(),
        1 - dutch["list_hit_rate"].mean(),
    )
    assert row[["users", "cases", "value", "no_hit"]].tolist() == pytest.approx(expected)
    hits = evaluation.slice_users("country", "NL", "toppop").set_index("user")["hits"]
    assert hits.is_monotonic_increasing
    assert (
        hits.to_dict()
        == evaluation.lists("toppop").groupby("user")["hit"].sum()[dutch["user"]].to_dict()
    )
    found = command_json(
        "evaluate", "ratings.csv", "--model=toppop", "--by=country", "--metric=ndcg"
    )["slices"]
    assert [each["value"] for each in found if each["slice"] == "NL"] == [
        pytest.approx(row["value"])
    ]


def test_one_metric_drives_the_verdict_the_tables_and_the_report(loaded):
    evaluation = api.evaluate(
        loaded, ["toppop", "baseline", "puresvd:factors=3"], split="holdout:fraction=0.3"
    )
    for metric, winner in ("ndcg", "PureSVD"), ("rmse", "Baseline"):
        values = evaluation.metric_table(metric).set_index("model")["value_all"]
        best = f"{values[evaluation.winner(metric)]:.3f}"
        assert evaluation.findings(metric=metric)[0].startswith(winner)
        assert evaluation.markdown(metric).splitlines()[2].startswith(f"| {winner}")
        assert f"**{best}**" in evaluation.markdown(metric).splitlines()[2]
        assert rf"\textbf{{{best}}}" in evaluation.latex(metric)
        assert f'<h1 class="">{winner}' in evaluation.report(metric)


def test_names_stay_text_in_every_export(loaded):
    name = r"[a]_b & 50% \input{x} <b>|*c*$"
    lists = pd.concat(api.recommend_all(api.load(api.split(loaded)[0]), "puresvd"))
    evaluation = api.evaluate(loaded, ["rp3beta"], lists={name: lists})
    escaped = (
        r"{[a]\_b \& 50\% \textbackslash{}input\{x\} \textless{}b\textgreater{}\textbar{}*c*\$}"
    )
    assert escaped in evaluation.latex("ndcg")
    assert r"{RP3$\beta$}" in evaluation.latex("ndcg")
    assert r"| \[a\]\_b \& 50% \\input{x} \<b\>\|\*c\*\$ |" in evaluation.markdown("ndcg")
    assert name in "".join(ElementTree.fromstring(evaluation.svg("ndcg")).itertext())
    assert "<b>|" not in evaluation.report("ndcg").partition("<body>")[2]
