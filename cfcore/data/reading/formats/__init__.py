"""Bytes to tables. Nothing here knows what a user or an item is."""
