"""Finds files: by path, in archives, and at URLs."""
