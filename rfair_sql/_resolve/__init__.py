"""Settles options and users' expressions into one request."""
