"""Turns columns of text into the numbers, dates and lists that they hold."""
