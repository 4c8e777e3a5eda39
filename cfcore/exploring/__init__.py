"""Analyses for the dashboard alone: maps, factors, attributes and lessons."""
