"""The Predict page, with its views and charts."""
