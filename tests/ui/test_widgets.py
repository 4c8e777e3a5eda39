"""What a widget reports reaches the choices only if the visitor changed it."""

from streamlit.testing.v1 import AppTest


def test_a_widget_that_is_reported_again_unchanged_does_not_bring_its_value_back():
    def script():
        import streamlit as st

        from cfcore.ui.framework import widgets

        kept = []
        binding = widgets.bound("user", "Ann", kept.append)
        for reported in "Ann", "Ben", "Ben", "Ann":
            st.session_state[binding["key"]] = reported
            binding["on_change"]()
        st.text(" ".join(kept))

    assert AppTest.from_function(script, default_timeout=60).run().text[0].value == "Ben Ann"


def test_a_widget_whose_page_is_gone_changes_nothing():
    def script():
        import streamlit as st

        from cfcore.ui.framework import widgets

        widgets.bound("user", "Ann", st.text)["on_change"]()

    app = AppTest.from_function(script, default_timeout=60).run()
    assert not app.exception
    assert not app.text


def test_a_label_that_a_drop_down_no_longer_offers_is_not_kept():
    def script():
        from unittest.mock import patch

        import streamlit as st

        from cfcore.ui.framework import widgets

        kept = []
        with patch.object(st, "selectbox") as selectbox:
            widgets.dropdown("Data", "data", {"toy": "Toy", "upload": "Mine"}, "toy", kept.append)
        binding = selectbox.call_args.kwargs
        for reported in "orders.csv (uploaded)", "upload":
            st.session_state[binding["key"]] = reported
            binding["on_change"]()
        st.text(",".join(kept))

    assert AppTest.from_function(script, default_timeout=60).run().text[0].value == "upload"
