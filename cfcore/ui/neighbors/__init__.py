"""The Neighbors page, with its views and charts."""
