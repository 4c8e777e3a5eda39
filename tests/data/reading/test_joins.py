"""Orders and their lines, kept apart, give what pandas' merge of the two gives."""

import io

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.data.reading import File, ReadOptions, UnclearError, read, read_test
from tests.helpers import command

random = np.random.default_rng(0)
ORDERS = pd.DataFrame(
    {
        "order_id": 700 + np.arange(60),
        "customer_id": [f"C{n}" for n in random.integers(0, 12, 60)],
        "order_date": pd.date_range("2024-01-01", periods=60, freq="7h"),
    }
)
LINES = pd.DataFrame(
    {
        "order_id": ORDERS["order_id"].repeat(3).to_numpy(),
        "product_id": [f"P{n}" for n in random.integers(0, 25, 180)],
        "quantity": random.integers(1, 5, 180),
    }
)


def files(**frames):
    return [File(f"{name}.csv", each.to_csv(index=False).encode()) for name, each in frames.items()]


def assert_same(reading, flat, **options):
    expected = read(flat, ReadOptions(**options)).data
    assert reading.data.digest == expected.digest
    assert np.array_equal(reading.data.events.times, expected.events.times)
    assert reading.data.to_frame().equals(expected.to_frame())


def workbook(**frames):
    with pd.ExcelWriter(saved := io.BytesIO()) as book:
        for name, frame in frames.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return [File("shop.xlsx", saved.getvalue())]


def parquet_and_text(orders, lines):
    return [File("a", orders.to_parquet()), *files(b=lines)]


@pytest.mark.parametrize("save", [files, workbook, parquet_and_text])
def test_lines_get_the_customer_and_the_date_of_their_order(save):
    source = save(orders=ORDERS[::-1], lines=LINES)
    reading = read(source)
    assert_same(reading, LINES.merge(ORDERS))
    assert "by 'order_id'. Every row has a partner." in reading.preview.joins[0]
    assert_same(read(source, reading.preview.options), LINES.merge(ORDERS))
    assert len(read_test(source, reading).data) == len(reading.data)


@pytest.mark.parametrize("key", ["id", "OrderID", "Order Id"])
def test_the_key_may_be_spelled_in_another_way(key):
    orders = ORDERS.rename(columns={"order_id": key})
    lines = LINES.assign(id=np.arange(180) + 700)
    assert_same(read(files(orders=orders, lines=lines)), LINES.merge(ORDERS))


def test_catalogues_beside_them_give_titles_and_details():
    products = pd.DataFrame({"product_id": [f"P{n}" for n in range(25)]})
    products["product_name"] = "Thing " + products["product_id"]
    people = pd.DataFrame({"customer_id": [f"C{n}" for n in range(12)], "city": ["A", "B"] * 6})
    data = read(files(a=products, b=people, c=ORDERS, d=LINES)).data
    assert data.items.titles[data.items.position("P3")] == "Thing P3"
    assert data.users.details["city"][data.users.position("C1")] == "B"


def test_rows_without_a_partner_are_reported():
    reading = read(files(orders=ORDERS[2:], lines=LINES[:-3]))
    assert_same(reading, LINES[:-3].merge(ORDERS[2:]))
    assert "Without a partner: 6 rows of lines.csv and 1 row of orders.csv." in " ".join(
        reading.notes
    )
    unmatched = reading.left_out.query("reason == 'unmatched'")
    assert unmatched["line"].tolist() == [2, 3, 4, 5, 6, 7]


def test_a_key_that_would_multiply_rows_is_a_question():
    orders = pd.concat([ORDERS, ORDERS[:5].assign(customer_id="C99")])
    source = files(orders=orders, lines=LINES)
    with pytest.raises(UnclearError, match=r"700 has several rows.*multiply") as raised:
        read(source)
    assert raised.value.option == "join"
    for row in "first", "last":
        expected = LINES.merge(orders.drop_duplicates("order_id", keep=row))
        assert_same(read(source, ReadOptions(join=row)), expected)


def test_rows_that_are_equal_multiply_nothing():
    assert_same(read(files(orders=pd.concat([ORDERS] * 2), lines=LINES)), LINES.merge(ORDERS))


def test_orders_that_each_shop_numbers_by_itself():
    def split_key(frame):
        return frame.assign(store_id=frame["order_id"] % 2, order_id=frame["order_id"] // 2)

    reading = read(files(orders=split_key(ORDERS), lines=split_key(LINES)))
    assert_same(reading, LINES.merge(ORDERS))


def test_keys_that_never_match_are_shown():
    orders = ORDERS.assign(order_id="A" + ORDERS["order_id"].astype(str))
    with pytest.raises(UnclearError, match=r"700, 701, 702, and A700"):
        read(files(orders=orders, lines=LINES))


def test_an_orders_status_is_asked_about():
    orders = ORDERS.assign(status=["canceled", "delivered", "delivered"] * 20)
    source = files(orders=orders, lines=LINES)
    with pytest.raises(UnclearError, match="60 rows have canceled in 'status'"):
        read(source)
    kept = orders.query("status == 'delivered'").drop(columns="status")
    assert_same(read(source, ReadOptions(drop="status=canceled")), LINES.merge(kept))


def test_lines_with_customers_get_their_dates():
    lines = LINES.merge(ORDERS.drop(columns="order_date"))
    source = files(orders=ORDERS.drop(columns="customer_id"), lines=lines)
    assert_same(read(source), LINES.merge(ORDERS))


def test_a_customer_who_has_a_new_id_in_each_order_is_a_question():
    once = "N" + ORDERS["order_id"].astype(str)
    people = pd.DataFrame({"customer_id": once, "customer_unique_id": ORDERS["customer_id"]})
    source = files(orders=ORDERS.assign(customer_id=once), lines=LINES, people=people)
    with pytest.raises(UnclearError, match="share one 'customer_unique_id'"):
        read(source)
    assert_same(read(source, ReadOptions(user="customer_unique_id")), LINES.merge(ORDERS))


def test_the_command_and_python_join_too(tmp_path):
    for file in files(orders=ORDERS, lines=LINES):
        (tmp_path / "shop").mkdir(exist_ok=True)
        (tmp_path / "shop" / file.name).write_bytes(file.content)
    assert "Joined lines.csv to orders.csv" in command("inspect", tmp_path / "shop").stderr
    assert len(api.load(tmp_path / "shop").data.users) == ORDERS["customer_id"].nunique()


def test_orders_and_lines_in_several_files_each():
    source = files(a=ORDERS[:25], b=ORDERS[25:], c=LINES[:100], d=LINES[100:])
    assert_same(read(source), LINES.merge(ORDERS))


@pytest.mark.parametrize(("in_orders", "in_lines"), [("order_number", "order_id"), ("po", "po")])
def test_keys_of_other_names(in_orders, in_lines):
    orders = ORDERS.rename(columns={"order_id": in_orders})
    lines = LINES.rename(columns={"order_id": in_lines})
    assert_same(read(files(orders=orders, lines=lines)), LINES.merge(ORDERS))


def test_an_orders_number_of_items_is_no_item():
    orders = ORDERS.assign(items=random.integers(1, 6, 60))
    assert_same(read(files(orders=orders, lines=LINES)), LINES.merge(ORDERS))


def test_a_file_of_returns_is_no_further_purchases():
    reading = read(files(orders=ORDERS, lines=LINES, returns=LINES[:20]))
    assert_same(reading, LINES.merge(ORDERS))
    assert reading.unread == ("returns.csv",)


def test_a_file_of_lines_with_another_column_is_not_passed_over():
    with pytest.raises(ValueError, match="have different columns"):
        read(files(orders=ORDERS, a=LINES[:100], b=LINES[100:].assign(discount=0)))


def test_a_status_in_another_table_is_asked_about():
    undone = pd.DataFrame({"order_id": [700, 701], "returned": "yes"})
    with pytest.raises(UnclearError, match="6 rows have yes in 'returned'"):
        read(files(log=LINES.merge(ORDERS), undone=undone))


def test_a_test_file_of_lines_alone_is_refused():
    with pytest.raises(UnclearError, match="no column 'customer_id'"):
        read_test(files(test=LINES[:30]), read(files(orders=ORDERS, lines=LINES)))


@pytest.mark.parametrize("name", ["purchase_id", "ref"])
def test_a_key_of_any_name_is_found_by_its_values(name):
    orders = ORDERS.rename(columns={"order_id": "id"})
    lines = LINES.rename(columns={"order_id": name}).assign(store_id=700 + LINES.index % 3)
    assert_same(read(files(orders=orders, lines=lines)), LINES.merge(ORDERS))


def test_keys_match_without_their_leading_zeros():
    orders = ORDERS.assign(order_id=ORDERS["order_id"].map("{:06}".format))
    assert_same(read(files(orders=orders, lines=LINES)), LINES.merge(ORDERS))


def test_sheets_of_one_form_can_be_stacked():
    flat = LINES.merge(ORDERS)
    source = workbook(May=flat[:90], June=flat[90:], Returns=flat[:9])
    reading = read(source, ReadOptions(sheet="all"))
    assert_same(reading, flat)
    assert_same(read(source, reading.preview.options), flat)
    assert set(reading.left_out["file"]) == {"shop.xlsx (May)", "shop.xlsx (June)"}
