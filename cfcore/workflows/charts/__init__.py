"""The pictures that both the report and the pages show."""
