"""The Learn page, with its views and charts."""
