"""The Explore page, with its views and charts."""
