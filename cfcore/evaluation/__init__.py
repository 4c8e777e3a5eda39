"""Testing models on held-out ratings: ranks, metrics, intervals, comparisons and tuning."""
