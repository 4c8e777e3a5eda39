"""Deciding what tables mean, which gives a plan for reading them.

A decision needs evidence: an option, a name that fits, a known format, or a table so narrow that
only one reading makes sense. Without any, planning raises an `UnclearError` that proposes the
likeliest reading. `docs/files.md` lists the steps, and each has a module here.
"""
