"""Uploads that only a real browser can show."""

from tests.browser.driver import expect
from tests.data.reading.samples import write_sample


def test_a_question_comes_into_view_with_its_rows_and_its_answer(server, open_tab, tmp_path):
    tab = open_tab(f"{server.url}/data").click("Upload your own")
    tab.main.evaluate("main => main.scrollTo(0, main.scrollHeight)")
    expect(tab.control("navigation")).not_to_be_in_viewport()
    tab.upload("Ratings", write_sample(tmp_path, "guests.csv"))
    expect(tab.control("question").get_by_test_id("stDataFrame").first).to_be_in_viewport(
        timeout=5000
    )
    expect(tab.page.get_by_role("button", name="The user is unknown")).to_be_in_viewport(
        timeout=5000
    )
    assert "8 customers bought 6 products." in tab.click("The user is unknown").text


def test_a_swap_stays_with_its_file_through_back_and_reload(server, open_tab, tmp_path):
    first = write_sample(tmp_path, "clean.csv")
    second = write_sample(tmp_path, "returns-by-sign.csv")
    tab = open_tab(f"{server.url}/data?data=upload").upload("Ratings", first)
    assert (
        "5 users rated 4 items"
        in tab.click("Change how it is read").click("Swap users and items").text
    )
    swapped = tab.page.url
    tab.upload("Ratings", second).page.go_back()
    assert "8 customers bought 6 products." in tab.rest().text
    assert "8 customers bought 6 products." in open_tab(swapped).upload("Ratings", second).text
    assert "5 users rated 4 items" in open_tab(swapped).upload("Ratings", first).text
