"""Lists of records in a cell give what the same lines give in a flat table."""

import json

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, UnclearError, read, read_test

random = np.random.default_rng(4)
ORDERS = [
    {
        "customer_id": f"C{random.integers(12)}",
        "date": f"2024-03-{1 + number % 28:02}",
        "items": [
            {"sku": f"P{random.integers(15)}", "qty": int(random.integers(1, 4)), "gift": True}
            for _ in range(random.integers(1, 5))
        ],
    }
    for number in range(60)
]
FLAT = pd.json_normalize(ORDERS, "items", ["customer_id", "date"])


def json_lines(orders, end=""):
    return File("orders.jsonl", ("\n".join(map(json.dumps, orders)) + end).encode())


def as_text(orders, write):
    frame = pd.DataFrame(orders).map(lambda cell: write(cell) if type(cell) is list else cell)
    return File("orders.csv", frame.to_csv(index=False).encode())


FORMS = {
    "DataFrame": pd.DataFrame,
    "Parquet": lambda orders: File("o", pd.DataFrame(orders).to_parquet(row_group_size=25)),
    "JSON": lambda orders: File("o.json", json.dumps(orders).encode()),
    "JSON Lines": json_lines,
    "JSON Lines with a broken line": lambda orders: json_lines(orders, '\n{"custom'),
    "JSON's text": lambda orders: as_text(orders, json.dumps),
    "Python's text": lambda orders: as_text(orders, repr),
}


def counts(data):
    pairs = data.to_frame()[["user", "item"]].itertuples(index=False, name=None)
    return dict(zip(pairs, data.counts.tolist(), strict=True))


EXPECTED = FLAT.groupby(["customer_id", "sku"])["qty"].sum().to_dict()


@pytest.mark.parametrize("form", FORMS)
def test_each_record_gets_a_row(form):
    source = FORMS[form]([*ORDERS, ORDERS[0] | {"items": []}])
    reading = read(source)
    assert counts(reading.data) == EXPECTED
    assert reading.data.has_times
    assert reading.dropped["blank"] == 1
    assert counts(read(source, reading.preview.options).data) == EXPECTED
    assert counts(read_test(source, reading).data) == EXPECTED


@pytest.mark.parametrize("form", FORMS)
def test_a_field_that_some_records_lack_stays_with_its_own_record(form):
    odd = [ORDERS[0] | {"customer_id": "new", "items": [{"sku": "a"}, {"sku": "b", "qty": 7}]}]
    assert counts(read(FORMS[form](ORDERS + odd)).data) == EXPECTED | {("new", "b"): 7}


@pytest.mark.parametrize("form", FORMS)
def test_records_that_hold_no_ids_multiply_no_rows(form):
    images = [{"url": "a.png"}, {"url": "b.png"}]
    lines = [line | {"images": images} for line in FLAT.to_dict("records")]
    assert counts(read(FORMS[form](lines)).data) == EXPECTED


def test_a_bare_id_is_named_after_its_list():
    orders = [
        order | {"items": [{"id": each["sku"], "qty": each["qty"]} for each in order["items"]]}
        for order in ORDERS
    ]
    assert counts(read(json_lines(orders)).data) == EXPECTED


def test_the_records_may_hold_the_users():
    products = [
        {"sku": sku, "brand": "A", "sales": lines[["customer_id", "qty"]].to_dict("records")}
        for sku, lines in FLAT.groupby("sku")
    ]
    assert counts(read(json_lines(products)).data) == EXPECTED


def test_two_lists_of_items_are_a_question():
    source = json_lines([order | {"wishes": [{"sku": "P99"}]} for order in ORDERS])
    with pytest.raises(UnclearError) as raised:
        read(source)
    assert list(raised.value.choices) == ["items[].sku", "wishes[].sku"]
    reading = read(source, ReadOptions(item="items[].sku"))
    assert counts(reading.data) == counts(read_test(source, reading).data) == EXPECTED


def test_records_without_ids_multiply_no_rows_beside_items_of_unknown_name():
    lines = FLAT[["customer_id", "sku", "qty"]].rename(columns={"sku": "gmap_id"})
    pictures = {"pics": [{"url": "a.png"}, {"url": "b.png"}]}
    source = json_lines([line | pictures for line in lines.to_dict("records")])
    assert counts(read(source, ReadOptions(accept=True)).data) == EXPECTED


def test_fields_that_are_no_text_do_no_harm():
    odd = {"seal": b"\xff", "packed": pd.Timestamp("2024-03-01")}
    orders = [order | {"items": [each | odd for each in order["items"]]} for order in ORDERS]
    assert counts(read(FORMS["Parquet"](orders)).data) == EXPECTED


def test_records_that_cannot_be_decoded_are_no_ids():
    with pytest.raises(UnclearError, match="records that cannot be read"):
        read(as_text(ORDERS, lambda items: repr(items).replace("True", "Decimal(1)")))
