"""The models, their contract, and the way from their scores to a list."""
