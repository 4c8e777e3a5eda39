"""The Data page, with its views and charts."""
