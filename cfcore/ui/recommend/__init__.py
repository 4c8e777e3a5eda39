"""The Recommend page, with its views and charts."""
