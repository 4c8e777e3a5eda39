"""Which kinds of column a name fits."""

import pytest

from cfcore.data.reading.names import best_named, is_named, is_other_id, rank


@pytest.mark.parametrize(
    ("kind", "fitting", "others"),
    [
        (
            "order",
            "order_id OrderNo invoice InvoiceNo transaction_id basket_id receipt ticket BillNo "
            "session_id cart_id 주문번호 Bestellnummer id_pedido 订单号 номер_заказа",
            "order_date order_status InvoiceDate product_id order_item_id",
        ),
        (
            "event",
            "event event_type event_name action behavior_type interaction activity type 이벤트",
            "event_time event_id product_type",
        ),
        (
            "status",
            "status order_status Financial_Status 상태 주문상태 estado_del_pedido",
            "state customer_state marital_status estado",
        ),
        ("user", "użytkownik Användare id_student", "id_site"),
        ("rank", "rank Position item_rank 순위", "place_id rank_score sales_rank"),
        ("score", "score predicted_rating ranking_score", "score_rank product"),
    ],
)
def test_names_fit_their_kind(kind, fitting, others):
    assert [name for name in fitting.split() if not is_named(name, kind)] == []
    assert [name for name in others.split() if is_named(name, kind)] == []


@pytest.mark.parametrize("thing", ["student", "site", "order", "steam", "shop_product"])
@pytest.mark.parametrize("spelling", ["id_{}", "ID {}", "id{}"])
def test_a_leading_id_counts_as_a_final_one(thing, spelling):
    name = spelling.format(thing.capitalize())
    for kind in "user", "item", "order", "id", "label":
        assert rank(name, kind) == rank(f"{thing}_id", kind)
    assert is_other_id(name) == is_other_id(f"{thing}_id")


def test_a_word_that_starts_with_id_is_no_id():
    assert not is_other_id("Idaho")
    assert not is_named("idea", "id")


def test_the_best_name_comes_first():
    names = ["title", "place", "rank", "item_id"]
    assert best_named(names, "item", "title") == ["item_id", "place", "title"]
