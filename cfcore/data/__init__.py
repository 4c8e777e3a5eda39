"""Ratings: reading, filtering, splitting and describing them."""
