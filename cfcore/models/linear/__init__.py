"""Models that score with one weight for each pair of items."""
