"""Ranks, metrics, intervals and tuning."""
