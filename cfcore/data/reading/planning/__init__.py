"""Deciding what tables mean, which gives a plan for reading them.

This is the only place that guesses, and it asks where a guess would be close.
"""
