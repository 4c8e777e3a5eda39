"""The Tune page, with its views and charts."""
