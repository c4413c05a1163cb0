"""Presents results as sentences, charts and a page. Only `theme` and `charts` import Altair."""
