"""The Evaluate page, with its views and charts."""
