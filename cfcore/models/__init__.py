"""Similarities, neighborhood models and factor models."""
