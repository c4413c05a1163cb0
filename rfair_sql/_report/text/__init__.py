"""Sentences and tables, for a terminal or as Markdown."""
