"""A link that was made for other data gets a warning in a tab that has an upload."""

from tests.ui.test_links import RATINGS

WARNING = "not the data that the link was made with"
OWN_FILE = "ratings.csv", RATINGS.encode()
OTHER_FILE = "other.csv", RATINGS.replace("Up", "Jaws").encode()


def opened(tab, link):
    """Open a link in a tab that keeps its files."""
    tab.app.session_state["session"].choices = dict(link)
    return tab.run()


def test_a_link_for_other_data_gets_a_warning(visit):
    other = visit("data").upload("Ratings", OTHER_FILE).set("min_item_ratings", "2")
    tab = visit("data").upload("Ratings", OWN_FILE)
    assert WARNING not in tab.text
    assert WARNING in opened(tab, other.link).text
    assert WARNING not in tab.run().text
    # The other data's reading options are not taken over either.
    assert WARNING in opened(tab, other.click("Swap users and items").link).text
    assert "read" not in tab.link


def test_the_visitors_own_changes_and_links_get_no_warning(visit):
    tab = visit("data").upload("Ratings", OWN_FILE)
    before = tab.link
    assert WARNING not in tab.click("Swap users and items").text
    assert tab.link["digest"] != before["digest"]
    assert WARNING not in opened(tab, before).text
    assert WARNING not in tab.upload("Ratings", OTHER_FILE).text
