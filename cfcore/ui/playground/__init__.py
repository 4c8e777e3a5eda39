"""The Playground page: a live slider, with the curves, neighbors and list that it moves."""
