"""What a widget reports reaches the choices only if the visitor changed it."""

from streamlit.testing.v1 import AppTest


def test_a_widget_that_is_reported_again_unchanged_does_not_bring_its_value_back():
    def script():
        import streamlit as st

        from cfcore.ui import widgets

        kept = []
        binding = widgets.bound("user", "Ann", kept.append)
        for reported in "Ann", "Ben", "Ben", "Ann":
            st.session_state[binding["key"]] = reported
            binding["on_change"]()
        st.text(" ".join(kept))

    assert AppTest.from_function(script, default_timeout=60).run().text[0].value == "Ben Ann"
