"""CF Lab: collaborative filtering that explains its numbers."""
