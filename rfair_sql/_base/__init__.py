"""Errors, quoting, wording and files. Nothing here is slow to import."""
