"""Presents results as sentences, charts and a page."""
