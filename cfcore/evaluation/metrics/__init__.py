"""The metrics.

Each is declared once, and tables, intervals, comparisons, charts and tuning derive from that.
"""
